// The shortest pins fire no probe. The runtime sums them, and the kernel reads the sums.
#include <sstream>

#include "support/production.hpp"

namespace {

constexpr int kShortPins = 1001;

class ShortPins : public Tracing {
 protected:
  static Words target(const std::string& ending) {
    return {RAW_RECORDS, "brief", std::to_string(kShortPins), ending};
  }
  static Words options(const Child& traced, const std::string& threshold = "1s") {
    return {"--events", "pinned", "--threshold", threshold, "-p", traced.pid_text()};
  }
};

class ShortPinsUntil : public ShortPins, public testing::WithParamInterface<const char*> {};
INSTANTIATE_TEST_SUITE_P(Endings, ShortPinsUntil, testing::Values("exit", "stop", "kill"),
                         [](const auto& one) { return one.param; });

TEST_P(ShortPinsUntil, TheEndAreAllCounted) {
  Child traced(target(GetParam()));
  traced.await_out("ready");
  Tracer tracer(options(traced));
  traced.send_line("last");
  const Trace trace = tracer.result();
  EXPECT_EQ(trace.total(), kShortPins);
  EXPECT_EQ(trace.summary["lost"], 0);
  EXPECT_GE(trace.summary["below_threshold_ns"], kShortPins / 2 * 10'000);
}

TEST_F(ShortPins, ThoseBeforeAPinThatNeverEndsAreCounted) {
  Child traced(target("hang"));
  traced.await_out("ready");
  Tracer tracer(options(traced));
  traced.send_line("last");
  tracer.await_out(R"("ongoing":true)");
  EXPECT_EQ(tracer.interrupt().total(), kShortPins + 1);
}

TEST_F(ShortPins, EachTracerCountsItsOwnOnce) {
  Child traced(target("exit"));
  traced.await_out("ready");
  Tracer early(options(traced));
  traced.send_line();
  traced.await_out("so far");
  EXPECT_THAT(traced.out(), Not(HasSubstr("summed 0 ")));
  Tracer late(options(traced));
  Tracer thorough(options(traced, "0"));
  traced.send_line("last");
  EXPECT_EQ(early.result().total(), 2 * kShortPins);
  EXPECT_EQ(late.result().total(), kShortPins);
  const Trace shown = thorough.result();
  EXPECT_EQ(shown.summary["events"], kShortPins);
  EXPECT_EQ(shown.total(), kShortPins);
}

TEST_F(ShortPins, OneThatEndedWithoutAProbeDoesNotSeemToLast) {
  Child traced(target("compute"));
  traced.await_out("ready");
  Tracer tracer(options(traced, "100us"));
  traced.send_line("last");
  const Trace trace = tracer.result();
  EXPECT_EQ(trace.total(), kShortPins);
  EXPECT_EQ(trace.summary["lost"], 0);
  for (const json& pin : trace.events) EXPECT_LT(pin["duration_ns"], 1'000'000'000) << pin;
}

TEST_F(ShortPins, TheirSamplesAddUpToTheTimeOfEachPlace) {
  Tracer tracer({"--events", "pinned", "--threshold", "1s", "--samples", "--", RAW_RECORDS, "uneven"});
  const Trace trace = tracer.result();
  std::istringstream clocks(tracer.err().substr(tracer.err().find("clocks ") + 7));
  for (const char* place : {"pin_for<60>", "pin_for<20>"}) {
    double clock = 0;
    double sampled = 0;
    clocks >> clock;
    for (const json& sample : trace.samples) {
      if (sample["stack"].dump().find(place) != std::string::npos) sampled += sample.value("weight_ns", 0.0);
    }
    EXPECT_NEAR(sampled, clock, trace.summary.value("below_threshold_ns", 0.0) / 10) << place;
  }
}

}  // namespace
