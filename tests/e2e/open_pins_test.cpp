// Pins that are open when tracing begins or ends, or when their process dies.
#include "harness/tracing.hpp"

namespace {

class OpenPins : public Tracing {
 protected:
  // Returns a time at which the pin was already open.
  static std::int64_t await_pin(Child& target) {
    target.await_out("pinned");
    const Words lines = lines_of(target.out());
    return std::stoll(lines.at(lines.size() - 2));
  }
};

TEST_F(OpenPins, OneFromBeforeTheAttachIsShownWhileItLastsAndAgainWhenItEnds) {
  Child target({SCENARIOS, "stuck"});
  const std::int64_t already_pinned = await_pin(target);
  Tracer tracer({"-p", target.pid_text()});
  tracer.await_out("\n");
  EXPECT_EQ(target.finish(), 0);
  const Trace trace = tracer.result();

  ASSERT_EQ(trace.events.size(), 2);
  const json& ongoing = trace.events[0];
  const json& finished = trace.events[1];
  EXPECT_EQ(ongoing["ongoing"], true);
  EXPECT_GE(ongoing["duration_ns"], 1'000'000'000);
  EXPECT_GE(ongoing["sleep_ns"], 1'000'000'000);
  EXPECT_LT(ongoing["start_ns"], already_pinned);
  EXPECT_EQ(ongoing["monitor"]["owner"]["name"], "scenarios");
  EXPECT_THAT(functions_of(ongoing), Contains("stuck_here"));
  EXPECT_EQ(finished["ongoing"], false);
  for (const char* field : {"id", "time", "start_ns", "thread", "carrier", "reason", "stack"}) {
    EXPECT_EQ(ongoing[field], finished[field]) << field;
  }
  EXPECT_EQ(trace.total(), 1);
}

TEST_F(OpenPins, OneIsShownWhenTracingEndsOrItsProcessIsKilled) {
  for (const bool kill_target : {false, true}) {
    Child target({SCENARIOS, "stuck", "later"});
    target.await_out("ready");
    Tracer tracer({"--events", "pinned", "--threshold", "0", "-p", target.pid_text()});
    target.send_line();
    await_pin(target);
    kill_target ? target.signal(SIGKILL) : tracer.signal(SIGTERM);
    const Trace trace = tracer.result();
    ASSERT_EQ(trace.summary["events"], 1);
    EXPECT_EQ(trace.total(), 1);
    EXPECT_EQ(trace.events.back()["ongoing"], true);
    EXPECT_THAT(functions_of(trace.events.back()), Contains("stuck_here"));
    EXPECT_EQ(target.finish(), kill_target ? 128 + SIGKILL : 0);
  }
}

TEST_F(OpenPins, OneThatIsStillUnderTheThresholdIsCountedThere) {
  Child target({SCENARIOS, "stuck"});
  await_pin(target);
  const Trace trace = Tracer({"--threshold", "1h", "-d", "10ms", "-p", target.pid_text()}).result();
  EXPECT_EQ(trace.summary["below_threshold"], 1);
  EXPECT_EQ(trace.total(), 1);
}

TEST_F(OpenPins, ALostEndDoesNotBecomeAnEndlessPin) {
  Child stuck({SCENARIOS, "stuck"});
  Child flood({SCENARIOS, "many", "500"});
  await_pin(stuck);
  flood.await_out("ready");
  // On one CPU, so that the flood fills the very ring that the end would need.
  for (const Child* target : {&stuck, &flood})
    run({"taskset", "--all-tasks", "--pid", "1", target->pid_text()});
  Tracer tracer({"--events", "pinned", "--threshold", "0", "--buffer-size", "4KiB", "-p",
                 stuck.pid_text() + "," + flood.pid_text()});
  tracer.await_out("\n");
  tracer.signal(SIGSTOP);
  flood.send_line();
  flood.await_out("done");
  stuck.finish();
  tracer.signal(SIGCONT);
  tracer.await_out("duration_is_lower_bound");
  const Trace trace = tracer.interrupt();
  EXPECT_EQ(trace.of_thread("stuck")["duration_is_lower_bound"], true);
  EXPECT_EQ(trace.total(), 1001);
}

TEST_F(OpenPins, AttachingAndLeavingInAStormLosesNothing) {
  Child target({SCENARIOS, "many", "100000000"});
  target.send_line();
  target.await_out("ready");
  std::size_t pins = 0;
  for (int round = 0; round < 3; ++round) {
    Tracer tracer({"--events", "pinned", "--threshold", "0", "--buffer-size", "32MiB", "-d", "20ms", "-p",
                   target.pid_text()});
    const Trace trace = tracer.result();
    pins += trace.events.size();
    EXPECT_EQ(trace.summary["lost"], 0);
    EXPECT_THAT(trace.reasons(), testing::Each("Counted when pinned"));
  }
  EXPECT_GT(pins, 0);
  EXPECT_FALSE(target.has_ended());
}

}  // namespace
