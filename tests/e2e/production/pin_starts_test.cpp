// No probe is attached to a pin's start, which the kernel reads from the carrier's record.
#include "support/production.hpp"
#include "system/kernel/bpf_kernel.hpp"

namespace {

class PinStarts : public Tracing {
 protected:
  // Each of these pins sleeps for 20 ms, after the time that the target printed for it.
  static void expect_true_times(std::vector<json> pins, const std::string& printed, std::size_t count) {
    std::erase_if(pins, [](const json& pin) { return pin["ongoing"]; });
    Words times = lines_of(printed);
    std::erase_if(times, [](const std::string& line) { return std::isdigit(line.at(0)) == 0; });
    ASSERT_EQ(pins.size(), count);
    for (std::size_t index = 0; index < count; ++index) {
      EXPECT_GE(pins[index]["start_ns"], std::stoll(times.at(index))) << pins[index];
      EXPECT_GT(pins[index]["sleep_ns"], 0) << pins[index];
      EXPECT_FALSE(pins[index].contains("duration_is_lower_bound")) << pins[index];
    }
  }
};

TEST_F(PinStarts, ATimeThatCannotBeTrueGivesWayToTheKernelsOwn) {
  Child target({RAW_RECORDS, "clocks"});
  target.await_out("ready");
  Tracer tracer(kAllPins + Words{"-p", target.pid_text()});
  target.finish();
  expect_true_times(tracer.result().events, target.out(), 3);
}

TEST_F(PinStarts, OneThreadMayBeACarrierOfTwoLibraries) {
  Tracer tracer(kAllPins + Words{"--", RAW_RECORDS, "two"});
  const Trace trace = tracer.result();
  expect_true_times(trace.events, tracer.err(), 4);
}

TEST_F(PinStarts, APinWhoseEndHasNoProbeIsLostAndNotEndless) {
  const Trace trace = trace_command({RAW_RECORDS, "silent"});
  EXPECT_EQ(trace.summary["lost"], 1);
  EXPECT_EQ(trace.total(), 1);
}

// A dump has no probes, and tells the kernel of each pin itself.
TEST_F(PinStarts, OneThatADumpFoundLeavesTheBoardWhenItIsReadAgain) {
  pintrace::BpfKernel kernel({.kinds = 1U << KIND_PINNED, .probes = false, .layouts = 0});
  const auto pid = static_cast<pintrace::Pid>(getpid());
  kernel.follow(pintrace::open_process(pid));
  for (const std::uint64_t sequence : {1U, 2U}) {
    pintrace::CarrierSeed found{.own_tid = pid};
    found.state.pin_sequence = sequence;
    kernel.register_carriers(pid, {&found, 1});
    ASSERT_EQ(kernel.board().size(), 1);
    EXPECT_EQ(kernel.board()[0].since_ns[KIND_PINNED] != 0, sequence == 1);
  }
}

TEST_F(PinStarts, AForkedChildIsFollowedOnItsParentsRecord) {
  Tracer tracer(kAllPins + Words{"--", RAW_RECORDS, "child"});
  tracer.await_out(R"("ongoing":true)");
  const Trace trace = tracer.result();
  const json slept = trace.of_thread("inherited");
  EXPECT_GE(slept["duration_ns"], 20'000'000);
  EXPECT_GT(slept["sleep_ns"], 0);
  EXPECT_EQ(trace.events.back()["pid"], slept["pid"]);
  EXPECT_EQ(trace.total(), 2);
}

TEST_F(PinStarts, APinThatNeverSleepsIsShownWhileItLasts) {
  Child target({RAW_RECORDS, "spin"});
  target.await_out("ready");
  Tracer tracer(kAllPins + Words{"-p", target.pid_text()});
  target.send_line();
  tracer.await_out(R"("ongoing":true)");
  target.finish();
  const Trace trace = tracer.result();
  const json pin = trace.of_thread("spinner");
  EXPECT_EQ(pin["start_ns"], trace.events.front()["start_ns"]);
  EXPECT_EQ(pin["sleep_ns"], 0);
  EXPECT_EQ(trace.total(), 1);
}

}  // namespace
