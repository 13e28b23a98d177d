// Finding processes and their code: -p, -a and -- COMMAND.
#include <deque>

#include "harness/tracing.hpp"

namespace {

using Targets = Tracing;

std::vector<json> events_of(const Trace& trace, const Child& process) {
  std::vector<json> own;
  std::ranges::copy_if(trace.events, std::back_inserter(own),
                       [&](const json& event) { return event["pid"] == process.pid(); });
  return own;
}

std::string mention_of(const Child& process) { return "\"pid\":" + process.pid_text() + ","; }

TEST_F(Targets, TheExampleServiceShowsEachOfItsPins) {
  Child service({PINNING_SERVICE});
  service.await_out("serving");
  Child tracer({PINTRACE, "-p", service.pid_text()});
  for (const char* reason :
       {"Blocked on monitor enter when initializing Config", "Slept when pinned",
        "Waited for initialization of klass Config when pinned", "Queried the orders database"}) {
    tracer.await_out(reason);
  }
  tracer.signal(SIGINT);
  EXPECT_EQ(tracer.finish(), 0);
  EXPECT_THAT(tracer.out(),
              testing::ContainsRegex("> compress_upload  pinning_service.cpp:[0-9]+  <- holds Session"));
  EXPECT_THAT(tracer.out(), HasSubstr("Sites by harm"));
  EXPECT_THAT(tracer.out(), Not(HasSubstr("\x1b")));
}

TEST_F(Targets, TheExampleHttpServerAnswersPinsAndStops) {
  Child server({HTTP_SERVER, "0", "2"});
  server.await_out("\n");
  const std::string port = lines_of(server.out().substr(server.out().rfind(':') + 1)).front();
  Tracer tracer({"--events", "pinned", "--threshold", "0", "-p", server.pid_text()});
  const std::string replies = run({"bash", "-c", R"(exec 3<>"/dev/tcp/127.0.0.1/$0"
      printf 'GET /slow HTTP/1.1\r\n\r\nGET /none HTTP/1.1\r\n\r\nGET /pin HTTP/1.1\r\nConnection: Close\r\n\r\n' >&3
      grep -ao 'HTTP/1.1 [0-9]*' <&3)",
                                   port});
  EXPECT_THAT(lines_of(replies), ElementsAre("HTTP/1.1 200", "HTTP/1.1 404", "HTTP/1.1 200"));
  server.signal(SIGTERM);
  EXPECT_EQ(server.finish(), 0);
  EXPECT_THAT(functions_of(tracer.result().of_thread("connection")),
              Contains(HasSubstr("call_native_library")));
}

TEST_F(Targets, APlainCProgramNeedsOnlyTheProbeHeader) {
  const Trace trace = trace_command({PLAIN_C});
  ASSERT_EQ(trace.events.size(), 3);
  const json& event = trace.events.front();
  EXPECT_EQ(event["thread"], (json{{"id", 7}, {"name", "c-fiber"}}));
  EXPECT_EQ(event["reason"], "Waited for I/O when pinned");
  EXPECT_GE(event["duration_ns"], 2'000'000);
  EXPECT_THAT(functions_of(event), testing::IsSupersetOf({"wait_for_disk", "main", "_start"}));
  EXPECT_EQ(event["stack_truncated"], false);
}

TEST_F(Targets, OnlyTheListedProcessesAreTraced) {
  for (const std::size_t listed : {2U, 6U}) {  // attached singly, and by file
    std::deque<Child> targets;
    std::string pids;
    while (targets.size() <= listed) targets.emplace_back(Words{PLAIN_C}).await_out("ready");
    for (std::size_t index = 1; index <= listed; ++index) pids += targets[index].pid_text() + "\n";
    Tracer tracer({"--events", "pinned", "--threshold", "0", "-p", pids});
    for (Child& target : targets) target.finish();
    const Trace trace = tracer.result();
    EXPECT_EQ(trace.total(), 3 * listed);
    EXPECT_EQ(trace.summary["processes"], listed);
    EXPECT_TRUE(events_of(trace, targets.front()).empty());
  }
}

TEST_F(Targets, ACommandsChildrenAndLibrariesAreTracedFromTheirStartButNoOtherProcess) {
  Tracer tracer({"--events", "pinned", "--threshold", "0", "--", "sh", "-c",
                 R"("$0" </dev/null; echo between; read go; "$1" "$2")", PLAIN_C, LATE_LOADER, PLAIN_FIBERS});
  tracer.await_err("between");
  run({PLAIN_C});
  const Trace trace = tracer.result();
  ASSERT_EQ(trace.total(), 6);
  EXPECT_EQ(trace.summary["processes"], 2);
  EXPECT_EQ(trace.events.back()["stack"][0]["module"], "libplain_fibers.so");
}

TEST_F(Targets, SystemWideTracingFindsOldNewAndLateLoadingProcesses) {
  Child old({PLAIN_C});
  old.await_out("ready");
  Tracer tracer({"-a", "--events", "pinned", "--threshold", "0"});
  old.finish();
  Child brief({PLAIN_C});
  brief.finish();
  Child late({LATE_LOADER, PLAIN_FIBERS});
  tracer.await_out(mention_of(late));
  late.finish();
  const Trace trace = tracer.interrupt();
  EXPECT_EQ(events_of(trace, old).size(), 3);
  EXPECT_EQ(events_of(trace, brief).size(), 3);
  for (const Child* process : {&old, &brief, &late}) {
    for (const json& event : events_of(trace, *process))
      EXPECT_EQ(functions_of(event).at(0), "wait_for_disk");
  }
}

TEST_F(Targets, AProcessInOtherPidAndTimeNamespacesIsSeenInOurTerms) {
  Child container({"unshare", "--pid", "--mount-proc", "--time", "--monotonic", "5000", "--kill-child",
                   SCENARIOS, "stuck"});
  container.await_out("pinned");
  const std::string pid =
      read_file("/proc/" + container.pid_text() + "/task/" + container.pid_text() + "/children");
  const Trace trace = Tracer({"--events", "pinned", "--threshold", "0", "-d", "1ms", "-p", pid}).result();
  const json& event = trace.events.at(0);
  EXPECT_EQ(event["pid"], std::stoi(pid));
  EXPECT_EQ(read_file("/proc/" + event["carrier"]["tid"].dump() + "/comm"),
            event["carrier"]["name"].get<std::string>() + "\n");
  EXPECT_FALSE(event.contains("duration_is_lower_bound"));
  EXPECT_LT(event["start_ns"], std::stoll(container.out()) - 5'000'000'000'000);
}

TEST_F(Targets, AReplacedProgramIsNamedFromTheBuildThatRuns) {
  const std::string path = scratch / "my service";
  std::filesystem::copy_file(PLAIN_C, path);
  Child target({path});
  target.await_out("ready");
  std::filesystem::remove(path);
  std::filesystem::copy_file(LATE_LOADER, path);
  Tracer tracer({"--events", "pinned", "--threshold", "0", "-p", target.pid_text()});
  target.finish();
  const json frame = tracer.result().events.at(0)["stack"][0];
  EXPECT_EQ(frame["function"], "wait_for_disk");
  EXPECT_EQ(frame["module"], "my service");
}

TEST_F(Targets, AStrippedProgramIsNamedOnlyByItsOwnDebugFile) {
  const std::string program = scratch / "stripped";
  const std::string debug = scratch / "stripped.debug";
  run({"objcopy", "--only-keep-debug", PLAIN_C, debug});
  run({"objcopy", "--strip-all", "--add-gnu-debuglink", debug, PLAIN_C, program});
  EXPECT_THAT(trace_command({program}).events.at(0)["stack"][0].dump(), HasSubstr("plain_fibers.c"));
  run({"objcopy", "--only-keep-debug", PLAIN_FIBERS, debug});
  const json event = trace_command({program}).events.at(0);
  EXPECT_THAT(functions_of(event).at(0), testing::StartsWith("stripped+0x"));
  EXPECT_EQ(event["stack_truncated"], false);
}

TEST_F(Targets, OtherCompilersAndLinkersGiveTheSameAnswer) {
  const std::string sources = SOURCE_DIR "/tests/e2e/targets/";
  const Words common{"-g",
                     "-o",
                     scratch / "built",
                     "-I",
                     sources + "../../../runtime/include",
                     sources + "plain_fibers.c",
                     sources + "plain_main.c"};
  for (const Words& compiler :
       {Words{"gcc", "-O0", "-static"}, Words{"gcc", "-O3", "-flto", "-no-pie"},
        Words{CLANG, "-O2", "-fuse-ld=lld", "-Wl,--gc-sections", "-ffunction-sections"}}) {
    SCOPED_TRACE(testing::PrintToString(compiler));
    run(compiler + common);
    // The first run is attached while it starts, and the second starts with the probes attached.
    const Trace trace = trace_command({"sh", "-c", R"("$0"; "$0")", scratch / "built"});
    ASSERT_EQ(trace.events.size(), 6);
    EXPECT_EQ(trace.events[0]["stack"][0]["function"], "wait_for_disk");
    EXPECT_GT(trace.events[0]["stack"][0].value("line", 0), 0);
  }
}

TEST_F(Targets, KillingOneTracerLeavesTheTargetAndAnotherTracerUnharmed) {
  Child target({PLAIN_C});
  target.await_out("ready");
  Tracer killed({"--events", "pinned", "--threshold", "0", "-p", target.pid_text()});
  Tracer survivor({"--events", "pinned", "--threshold", "0", "-p", target.pid_text()});
  killed.signal(SIGKILL);
  killed.finish();
  EXPECT_EQ(target.finish(), 0);
  EXPECT_EQ(survivor.result().events.size(), 3);
}

TEST_F(Targets, ACommandGoesOnWhenItsTracerIsKilledOrItsDurationIsOver) {
  for (const Words& options : {Words{}, Words{"-d", "1ms"}}) {
    Tracer tracer(options +
                  Words{"--", "sh", "-c", R"(read go; "$0" </dev/null; echo "status $?")", PLAIN_C});
    if (options.empty()) tracer.signal(SIGKILL);
    await([&] { return tracer.has_ended(); });
    tracer.send_line();
    await([&] { return tracer.err().find("status") != std::string::npos; });
    EXPECT_THAT(tracer.err(), HasSubstr("status 0"));
  }
}

TEST_F(Targets, UnderSudoTheCommandRunsAsTheCallerWhoOwnsTheOutput) {
  const std::string ids =
      run({"env", "SUDO_UID=65534", "SUDO_GID=65534", PINTRACE, "-o", scratch / "trace", "--", "sh", "-c",
           R"(echo $(id -u) $(id -G) $USER $(stat -c %u "$0"))", scratch / "trace"});
  EXPECT_EQ(ids, "65534 65534 nobody 65534\n");
}

}  // namespace
