// Processes that cannot be traced, and a shortage of descriptors: nothing ends the watch or drops out of
// sight.
#include "harness/own_group.hpp"
#include "server.hpp"

namespace {

using testing::ContainsRegex;

class Coverage : public Serving {
 protected:
  [[nodiscard]] Words with_many_libraries(const Words& arguments = {}) const {
    const std::string script = SOURCE_DIR "/tests/e2e/serve/targets/libraries.py";
    return Words{"/usr/bin/python3", "-B", script, JAVA_NATIVES, scratch / ""} + arguments;
  }
  static std::string label_of(const Child& process) { return "{pid=\"" + process.pid_text() + "\""; }

  const Words few_descriptors{"prlimit", "--nofile=512"};
  const TestGroup group;
  const Words in_group{"--cgroup", group.path};
};

std::size_t copies_held_by(const Child& process) {
  std::size_t count = 0;
  for (const auto& fd : std::filesystem::directory_iterator("/proc/" + process.pid_text() + "/fd")) {
    std::error_code closed;
    if (std::filesystem::read_symlink(fd, closed).filename().string().starts_with("copy")) ++count;
  }
  return count;
}

TEST_F(Coverage, NoFileIsKeptOfAProcessThatIsNotTraced) {
  // The one in the group has no event loop, and is to pintrace what most processes are under -a.
  for (const Words& command : {with_many_libraries(), group.running(with_many_libraries())}) {
    Server server(in_group, few_descriptors);
    Child large(command);
    large.await_out("ready");
    Child later(group.running({STALLING}));
    await([&] { return server.value("carriers", label_of(later)) == 1; });
    EXPECT_EQ(copies_held_by(server), 0);
    EXPECT_EQ(server.value("programs_skipped_total"), 0);
    server.stop();
  }
}

TEST_F(Coverage, AProcessThatJoinsTheGroupHasItsNames) {
  Stalling target;
  Server server(in_group);
  group.add(target.pid_text());
  await([&] { return server.value("carriers", target.label()) == 1; });
  target.pin();
  await([&] { return server.value("site_carriers_held", target.label()) >= 0; });
  EXPECT_THAT(server.metrics(), HasSubstr(R"(function="hold_carrier",line="stalling.cpp:)"));
}

TEST_F(Coverage, AShortageOfDescriptorsIsCountedAndMadeUpForOnceItEnds) {
  Server server(in_group, few_descriptors);
  Child large(group.running(with_many_libraries({"asyncio"})));
  server.await_err("skipping pid " + large.pid_text() +
                   " (python3): pintrace has run out of file descriptors");
  large.await_out("ready");
  Stalling crowded_out;
  group.add(crowded_out.pid_text());
  await([&] { return server.value("verdict", crowded_out.label()) == 1; });
  EXPECT_EQ(server.value("untraceable", "ulimit -n"), 1);
  EXPECT_EQ(server.value("programs_skipped_total"), 2);

  large.finish();
  await([&] { return server.value("carriers", crowded_out.label()) == 1; });
  EXPECT_EQ(server.value("untraceable"), -1);
  crowded_out.pin();
  await([&] { return server.value("event_duration_seconds_count", crowded_out.label()) == 1; });
  server.stop();
}

TEST_F(Coverage, AProcessWhoseLibrariesCannotAllBeOpenedIsUnknown) {
  Child large(group.running(with_many_libraries({"asyncio"})));
  large.await_out("ready");
  EXPECT_THAT(run(few_descriptors + judging_command({"top", "--once"}) + in_group),
              ContainsRegex("1 skipped  1 process: 1 unknown.*run out of file descriptors"));
}

TEST_F(Coverage, ItOutlastsHavingNoDescriptorAtAll) {
  Stalling target;
  group.add(target.pid_text());
  Server server(in_group, few_descriptors);
  run({"prlimit", "--pid", server.pid_text(), "--nofile=3:"});
  server.await_err("no process is being checked");
  target.pin();
  Child newcomer(group.running({STALLING}));
  newcomer.await_out("ready");
  run({"prlimit", "--pid", server.pid_text(), "--nofile=512:"});
  await([&] { return server.value("carriers", label_of(newcomer)) == 1; });
  EXPECT_EQ(server.value("event_duration_seconds_count", target.label()), 1);
  server.stop();
}

TEST_F(Coverage, AProcessThatCannotBeTracedIsCountedAndUnknown) {
  Child too_old(group.running({PYTHON_TOO_OLD, "old.py"}));
  too_old.await_out("ready");
  Server server(Server::AsShipped(), in_group);
  Child too_new(group.running({PYTHON_TOO_NEW, "new.py"}));
  too_new.await_out("ready");
  await([&] { return server.value("verdict") == 2; });
  EXPECT_EQ(server.value("verdict", R"(runtime="python",verdict="unknown")"), 2);
  EXPECT_EQ(server.value("untraceable", "too old"), 1);
  EXPECT_EQ(server.value("untraceable", "it is 3.99"), 1);
  EXPECT_EQ(server.value("process_info", R"(program="old.py")"), 1);
  EXPECT_EQ(server.value("programs_skipped_total"), 2);
  EXPECT_EQ(server.value("carriers"), -1) << "what is not known is not 0";
  EXPECT_EQ(server.value("processes"), 0);

  const std::string screen = run(judging_command({"top", "--once"}) + in_group);
  EXPECT_THAT(screen, HasSubstr("2 skipped  2 processes: 2 unknown"));
  EXPECT_THAT(screen, ContainsRegex("old.py[^\n]*\n *This process cannot be traced: its Python is too old"));

  too_old.finish();
  await([&] { return server.value("verdict") == 1; });
  EXPECT_THAT(server.metrics(), Not(HasSubstr(label_of(too_old))));
}

TEST_F(Coverage, AProcessWhoseMainThreadHasEndedIsUnknown) {
  const Child target(group.running({"/usr/bin/python3", "-c",
                                    "import ctypes, threading\n"
                                    "threading.Thread(target=threading.Event().wait).start()\n"
                                    "ctypes.CDLL(None).pthread_exit(0)"}));
  await([&] {
    return read_file("/proc/" + target.pid_text() + "/status").find("zombie") != std::string::npos;
  });
  EXPECT_THAT(run(judging_command({"top", "--once"}) + in_group),
              ContainsRegex("1 skipped  1 process: 1 unknown.*its main thread has ended"));
}

}  // namespace
