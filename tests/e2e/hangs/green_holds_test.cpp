// `blocked` and `busy` events of green programs, and the harm that events do.
#include <sys/stat.h>

#include "dumping.hpp"

namespace {

using GreenHolds = Tracing;

std::vector<json> of_type(const Trace& trace, const std::string& type) {
  std::vector<json> found;
  std::ranges::copy_if(trace.events, std::back_inserter(found),
                       [&](const json& event) { return event["type"] == type && !event["ongoing"]; });
  return found;
}

void check_woken_readers(const Trace& trace, const std::string& fifo) {
  json reader = trace.of_thread("loader-1");
  EXPECT_EQ(reader["reason"], "Blocked in read");
  EXPECT_EQ(reader["waits_on"]["name"], fifo);
  EXPECT_EQ(reader["waker"]["thread"]["name"], "writer");
  EXPECT_THAT(reader["kernel_stack"].dump(), testing::AllOf(HasSubstr("pipe_read"), Not(HasSubstr("bpf"))));
  EXPECT_THAT(functions_of(reader), Contains(HasSubstr("load_table")));
  EXPECT_EQ(reader["stack"][0]["module"], "libc.so.6");
  EXPECT_EQ(reader["stack_truncated"], false);
  json second = trace.of_thread("loader-2");
  EXPECT_EQ(second["waits_on"]["kind"], "static_guard");
  EXPECT_EQ(second["waker"]["thread"]["name"], "loader-1");
}

TEST_F(GreenHolds, ABlockedCallHasItsPathItsStacksAndItsWaker) {
  const std::string fifo = scratch / "service output";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  for (const bool as_on_old_kernels : {false, true}) {
    if (as_on_old_kernels) setenv("PINTRACE_COPY_EARLY", "1", 1);
    Tracer launcher({"--events", "blocked", "--threshold", "500ms", "--", INCIDENTS, "wake", fifo});
    launcher.await_out("static_guard");
    launcher.send_line();
    launcher.await_err("stuck");
    check_woken_readers(launcher.interrupt(), fifo);

    Child target({INCIDENTS, "wake", fifo});
    target.await_out("blocked");
    Tracer attached({"--events", "blocked", "--threshold", "500ms", "-p", target.pid_text()});
    unsetenv("PINTRACE_COPY_EARLY");
    attached.await_out("static_guard");
    attached.await_out("Blocked in read");
    target.send_line();
    target.await_out("stuck");
    check_woken_readers(attached.interrupt(), fifo);
  }
}

// The kernel takes a while to be sure that such a read is over.
TEST_F(GreenHolds, AnAnnouncedCallThatAStopInterruptsEndsOnce) {
  Tracer tracer({"--events", "blocked", "--threshold", "500ms", "--", INCIDENTS, "pipe"});
  tracer.await_out(R"("type":"dump")");
  const pid_t target = json::parse(lines_of(tracer.out()).at(0)).at("pid");
  kill(target, SIGSTOP);
  tracer.await_out(R"("ongoing":false)");
  const Trace trace = tracer.interrupt();
  kill(target, SIGKILL);
  EXPECT_EQ(trace.summary["events"], 2);
  for (const json& event : trace.events) EXPECT_FALSE(event.contains("duration_is_lower_bound")) << event;
}

TEST_F(GreenHolds, ABusyThreadHasItsHottestStackAndNothingIsReportedTwice) {
  const Trace trace = trace_until_stuck({}, {INCIDENTS, "compute"});
  const std::vector<json> busy = of_type(trace, "busy");
  ASSERT_EQ(busy.size(), 1) << json(trace.events);
  EXPECT_EQ(busy[0]["thread"]["name"], "cruncher");
  EXPECT_EQ(busy[0]["reason"], "Ran without yielding");
  EXPECT_EQ(busy[0]["operation"], "cpu");
  EXPECT_GE(busy[0]["on_cpu_ns"], 300'000'000);
  EXPECT_THAT(functions_of(busy[0]), Contains(HasSubstr("crunch")));
  EXPECT_EQ(busy[0]["stack_truncated"], false);
  EXPECT_EQ(trace.of_thread("declared")["type"], "pinned");
}

TEST_F(GreenHolds, ARunIsOngoingOnlyIfItsProcessIsKilledInIt) {
  Child target({INCIDENTS, "spin"});
  target.await_out("stuck");
  Tracer tracer({"--events", "busy", "-p", target.pid_text()});
  tracer.await_out(R"("type":"dump")");
  target.signal(SIGKILL);
  const Trace killed = tracer.result();
  EXPECT_EQ(killed.summary["events"], 2);
  EXPECT_THAT(of_type(killed, "busy"), testing::IsEmpty());
  EXPECT_EQ(of_type(Tracer({"--", INCIDENTS, "last-run"}).result(), "busy").size(), 1);
}

TEST_F(GreenHolds, TimeInTheRunQueueIsNotTheThreadsFault) {
  EXPECT_THAT(of_type(trace_until_stuck({"--busy-threshold", "200ms"}, {INCIDENTS, "crowded"}), "busy"),
              testing::IsEmpty());
  json event = of_type(trace_until_stuck({"--busy-threshold", "20ms"}, {INCIDENTS, "crowded"}), "busy").at(0);
  EXPECT_GT(event["runqueue_ns"], event["on_cpu_ns"]);
}

TEST_F(GreenHolds, AStallOfPageFaultsHasItsPartsAndItsFile) {
  const DiskFile file;
  const std::vector<json> runs =
      of_type(trace_until_stuck({"--busy-threshold", "50ms"}, {INCIDENTS, "faults", file.path}), "busy");
  json run = *std::ranges::max_element(
      runs, {}, [](const json& one) { return one["duration_ns"].get<std::int64_t>(); });
  EXPECT_GT(run["fault_wait_ns"], 0);
  EXPECT_LE(run["fault_wait_ns"], run["sleep_ns"]);
  EXPECT_TRUE(run["kernel_cpu_ns"].is_number());
  EXPECT_LE(run["kernel_cpu_ns"], run["on_cpu_ns"]);
  EXPECT_EQ(run["waits_on"], json({{"kind", "mapped_file"}, {"name", file.path}}));
  EXPECT_THAT(run["kernel_stack"].dump(), HasSubstr("filemap_fault"));
  EXPECT_THAT(functions_of(run).at(0), HasSubstr("scan_index"));

  const Trace each =
      trace_until_stuck({"--threshold", "0", "--events", "blocked"}, {INCIDENTS, "faults", file.path});
  EXPECT_TRUE(std::ranges::any_of(each.events, [&](json event) {
    return event["reason"] == "Blocked on a page fault" && event["waits_on"]["name"] == file.path;
  }));
}

TEST_F(GreenHolds, TheSiteThatTakesTheLastCarrierRanksFirst) {
  const Trace trace = trace_until_stuck({"--events", "pinned"}, {INCIDENTS, "harm"});
  json alone = trace.of_thread("alone");
  EXPECT_EQ(alone["carriers"], json({{"total", 2}, {"held", 1}}));
  EXPECT_EQ(alone["all_held_ns"], 0);
  json first = trace.of_thread("first");
  json second = trace.of_thread("second");
  const auto end_of = [](json& event) {
    return event["start_ns"].get<std::int64_t>() + event["duration_ns"].get<std::int64_t>();
  };
  EXPECT_EQ(first["all_held_ns"], std::min(end_of(first), end_of(second)) -
                                      std::max(first["start_ns"], second["start_ns"]).get<std::int64_t>());
  EXPECT_EQ(first["all_held_ns"], second["all_held_ns"]);
  EXPECT_EQ(first["carriers"]["held"], 2);
  EXPECT_EQ(first["runnable"], 5);

  const std::string text = run({PINTRACE, "--events", "pinned", "--", INCIDENTS, "harm"});
  const std::string table = text.substr(text.find("Sites by harm"));
  EXPECT_THAT(table, testing::ContainsRegex("pin_together.*pin_alone"));
  EXPECT_LT(table.find("pin_together"), table.find("pin_alone"));
}

TEST_F(GreenHolds, AStallIsDiagnosedByItselfOnce) {
  Child target({INCIDENTS, "stranded"});
  target.await_out("stuck");
  Tracer tracer({"-d", "2500ms", "-p", target.pid_text()});
  const Trace trace = tracer.result();
  ASSERT_EQ(trace.dumps.size(), 1);
  EXPECT_EQ(trace.dumps[0]["verdict"], "deadlocked");
  EXPECT_EQ(trace.total(), 2);
}

TEST_F(GreenHolds, SaturationWithoutPinsIsSaid) {
  Child target({INCIDENTS, "yield-storm"});
  target.await_out("stuck");
  EXPECT_THAT(run(judging_command({}) + Words{"-d", "2s", "--busy-threshold", "1s", "-p", target.pid_text()}),
              HasSubstr("saturated carriers while nothing pinned"));
}

}  // namespace
