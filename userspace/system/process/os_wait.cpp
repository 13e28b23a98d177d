#include "system/process/os_wait.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <fstream>

#include "base/text.hpp"
#include "system/arch/system_calls.hpp"
#include "system/process/proc.hpp"

namespace pintrace {

Read<OsWait> read_os_wait(Pid pid, Pid tid) {
  std::ifstream file(proc_path(pid, fmt::format("task/{}/syscall", tid)));
  if (file.peek() == 'r') return Absent();
  int number = 0;
  std::uint64_t first = 0, second = 0, third = 0, fourth = 0;
  if (!(file >> number >> std::hex >> first >> second)) return Failed();
  file >> third >> fourth;  // a page fault has only two numbers
  const std::string call = system_call_name(number);
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return starts_with_word(call, names);
  };
  if (is({"poll", "ppoll"}) && second == 1) {
    const auto polled = LiveMemory(pid).read<pollfd>(first);
    if (!polled) return Failed();
    return OsWait{WaitKind::file, polled->fd, (polled->events & POLLIN) == 0};
  }
  if (call == "futex") return OsWait{.timed = fourth != 0, .futex = first};
  if (is({"epoll"}))
    return OsWait{.kind = WaitKind::selector, .fd = static_cast<int>(first), .is_epoll = true};
  if (is({"poll", "ppoll", "select", "pselect"}) || call == "io_uring_enter")
    return OsWait{WaitKind::selector};
  if (is({"nanosleep", "clock", "pause", "rt"})) return OsWait{WaitKind::sleep};
  if (is({"accept"})) return OsWait{WaitKind::connection};
  if (is({"wait", "waitid"})) return OsWait{WaitKind::thread};
  if (is({"read", "readv", "pread", "preadv", "recvfrom", "recvmsg", "recvmmsg"}))
    return OsWait{WaitKind::file, static_cast<int>(first)};
  if (is({"write", "writev", "pwrite", "pwritev", "sendto", "sendmsg", "sendfile", "connect", "fsync",
          "fdatasync"}))
    return OsWait{WaitKind::file, static_cast<int>(first), true};
  return OsWait();
}

}  // namespace pintrace
