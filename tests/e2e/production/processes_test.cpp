// Processes that fork, exec, lose their files and their pids, and come in hundreds.
#include <deque>

#include "support/production.hpp"

namespace {

using Processes = Tracing;

// For each pin, its thread and the file of its innermost frame.
Words places_of(const Trace& trace) {
  Words places;
  for (const json& event : trace.events) {
    if (!event["ongoing"])
      places.push_back(event["thread"].value("name", "") + " in " + event["stack"][0].value("module", ""));
  }
  return places;
}

TEST_F(Processes, AListedOneIsFollowedThroughExecButNotIntoItsChild) {
  Child target({RAW_RECORDS, "exec", LATE_LOADER, PLAIN_FIBERS});
  target.await_out("ready");
  TracerVia tracer({PINTRACE}, {"-p", target.pid_text()});
  target.send_line();
  tracer.await_out("c-fiber");
  target.finish();
  Words places = places_of(tracer.result());
  places.erase(std::ranges::unique(places).begin(), places.end());
  EXPECT_THAT(places, ElementsAre("before exec in raw_records", "c-fiber in libplain_fibers.so"));
}

void expect_to_follow_a_restart(Tracer& tracer, Child& target) {
  target.send_line();
  tracer.await_out(R"("type":"monitor_wait")");  // it ended with the old program
  tracer.await_out("Called libc");
  target.send_line();
  tracer.await_out(R"("name":"second")");
  target.finish();
  Trace trace = tracer.result();
  std::erase_if(trace.events, [](const json& event) { return event["type"] == "blocked"; });
  EXPECT_EQ(trace.of_thread("first")["reason"], "Called libc when pinned");
  EXPECT_EQ(trace.summary["lost"], 0);
}

TEST_F(Processes, AnExecByAGreenThreadIsFollowedToo) {
  const Words everything{"--threshold", "0", "--events", "pinned,blocked,monitor_wait"};
  Tracer launcher(everything + Words{"--", HAZARDS, "restart"});
  expect_to_follow_a_restart(launcher, launcher);

  Child target({HAZARDS, "restart"});
  target.await_out("ready");
  Tracer tracer(everything + Words{"-p", target.pid_text()});
  expect_to_follow_a_restart(tracer, target);
}

TEST_F(Processes, NamesStayRightThroughForkExecAndAReusedPidHoweverLateTheyAreDecoded) {
  // In a pid namespace, where every process is ours and the pid is free. The first two keep their files
  // attached.
  const std::string script = R"(exec 3<&0; "$1" fork <&3 >&2 & "$2" <&3 >&2 & wait)";
  Child machine(
      {"unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c", script, "sh", RAW_RECORDS, PLAIN_C});
  machine.await_err("ready\nready");
  const Words inside{"nsenter", "--pid", "--mount", "--target", child_of(machine.pid_text())};
  TracerVia tracer(inside + Words{PINTRACE}, {"-a"});
  const pid_t pintrace = std::stoi(child_of(tracer.pid_text()));
  kill(pintrace, SIGSTOP);
  run(inside + Words{LAUNCHER, "pid", "5000", RAW_RECORDS, "exec", PLAIN_C});
  run(inside + Words{LAUNCHER, "pid", "5000", RAW_RECORDS, "exec", "/bin/true"});
  // nsenter has stopped with its child, and passes this on.
  await([&] { return status_of(tracer.pid_text(), "State").at(0) == "T"; });
  tracer.signal(SIGCONT);
  kill(pintrace, SIGINT);
  await([&] { return tracer.has_ended(); });

  const Trace trace = tracer.result();
  const Words first{"before exec in raw_records", "forked in raw_records"};
  EXPECT_EQ(places_of(trace), first + Words(3, "c-fiber in plain_c") + first);
  for (const json& event : trace.events) {
    EXPECT_EQ(event["pid"] == 5000, event["thread"]["name"] != "forked");
    EXPECT_THAT(functions_of(event), Contains("main"));
  }
}

TEST_F(Processes, AnotherProcessThatTakesTheListedPidIsNotTraced) {
  Child machine({"unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c", "echo ready; read end"});
  machine.await_out("ready");
  const Words inside{"nsenter", "--pid", "--mount", "--target", child_of(machine.pid_text())};
  // Enough of them that the probes are in the file, and so in the newcomer too.
  std::deque<Child> listed;
  for (const char* pid : {"5000", "5001", "5002", "5003", "5004", "5005"})
    listed.emplace_back(inside + Words{LAUNCHER, "pid", pid, PLAIN_C}).await_out("ready");
  TracerVia tracer(inside + Words{PINTRACE}, {"-p", "5000,5001,5002,5003,5004,5005"});
  listed.front().finish();
  run(inside + Words{LAUNCHER, "pid", "5000", PLAIN_C});
  for (Child& target : listed) target.finish();
  const Trace trace = tracer.result();
  EXPECT_EQ(trace.total(), 18);
  EXPECT_EQ(trace.summary["processes"], 6);
}

TEST_F(Processes, TwoHundredAtOnceAreEachCountedAndNamed) {
  constexpr int kCount = 200;
  std::deque<Child> targets;
  std::string pids;
  std::map<pid_t, int> expected;
  while (targets.size() < kCount) {
    pids += targets.emplace_back(Words{PLAIN_C}).pid_text() + " ";
    expected[targets.back().pid()] = 3;
  }
  for (Child& target : targets) target.await_out("ready");
  TracerVia tracer({PINTRACE}, {"--buffer-size", "16MiB", "-p", pids});
  for (const Child& target : targets) target.send_line();
  const Trace trace = tracer.result();
  std::map<pid_t, int> pins;
  for (const json& event : trace.events)
    pins[event["pid"]] += functions_of(event).at(0) == "wait_for_disk" ? 1 : 0;
  EXPECT_EQ(pins, expected);
  EXPECT_EQ(trace.summary["processes"], kCount);
}

TEST_F(Processes, AnUpgradedLibraryIsProbedAndNamedAsItIsMapped) {
  const std::string library = copy_to(PLAIN_FIBERS, scratch / "my libraries/lib fibers.so");
  Child target({LATE_LOADER, library});
  await_sleep(target);
  std::filesystem::rename(copy_to(ALPHA_PLUGIN, scratch / "upgrade"), library);
  TracerVia tracer({PINTRACE}, {"-p", target.pid_text()});
  tracer.await_out("\n");
  target.finish();
  const json frame = tracer.result().events.back()["stack"][0];
  EXPECT_EQ(frame["function"], "wait_for_disk");
  EXPECT_EQ(frame["module"], "lib fibers.so");
}

}  // namespace
