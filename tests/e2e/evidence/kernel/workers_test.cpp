#include "system/process/workers.hpp"

#include <iterator>
#include <sstream>

#include "harness/tracing.hpp"

namespace pintrace {
namespace {

TEST(Workers, TheyRunTheSameProgramOrShareAListener) {
  const Scratch scratch;
  Child master({"python3", "-uc", R"(
import os, socket, subprocess, sys
def fork():
    pid = os.fork()
    if pid == 0: os._exit(len(sys.stdin.read()) * 0)
    return pid
def start(*sockets): return subprocess.Popen(["cat"], pass_fds=[one.fileno() for one in sockets])
tcp = socket.create_server(("127.0.0.1", 0))
unix = socket.create_server(sys.argv[1], family=socket.AF_UNIX)
pair = socket.socketpair()
helpers = [start(), start(pair[0])]
ended = os.fork() or os._exit(0)
os.waitid(os.P_PID, ended, os.WEXITED | os.WNOWAIT)
sharers = [start(tcp), start(unix)]
print(fork(), *[one.pid for one in sharers], "ready")
sys.stdin.read())",
                scratch / "app.sock"});
  master.await_out("ready");
  std::istringstream printed(master.out());
  const std::vector<Pid> workers(std::istream_iterator<Pid>(printed), {});
  ASSERT_EQ(workers.size(), 3);
  EXPECT_THAT(find_workers(static_cast<Pid>(master.pid())), testing::UnorderedElementsAreArray(workers));
  master.finish();
}

}  // namespace
}  // namespace pintrace
