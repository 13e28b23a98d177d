// No probe is attached to a pin's start, which the kernel reads from the carrier's record.
#include "support/production.hpp"

namespace {

class PinStarts : public Tracing {
 protected:
  // Each of these pins sleeps for 20 ms, after the time that the target printed for it.
  static void expect_true_times(const std::string& program, std::size_t count) {
    Tracer tracer(kAllPins + Words{"--", RAW_RECORDS, program});
    std::vector<json> pins = tracer.result().events;
    std::erase_if(pins, [](const json& pin) { return pin["ongoing"]; });
    Words times = lines_of(tracer.err());
    std::erase_if(times, [](const std::string& line) { return std::isdigit(line.at(0)) == 0; });
    ASSERT_EQ(pins.size(), count);
    for (std::size_t index = 0; index < count; ++index) {
      EXPECT_GE(pins[index]["start_ns"], std::stoll(times.at(index))) << pins[index];
      EXPECT_GT(pins[index]["sleep_ns"], 0) << pins[index];
      EXPECT_FALSE(pins[index].contains("duration_is_lower_bound")) << pins[index];
    }
  }
};

TEST_F(PinStarts, ATimeThatCannotBeTrueGivesWayToTheKernelsOwn) { expect_true_times("clocks", 3); }

TEST_F(PinStarts, OneThreadMayBeACarrierOfTwoLibraries) { expect_true_times("two", 4); }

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
