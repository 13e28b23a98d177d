// Timings that are rare by chance, which the target brings about on purpose.
#include "support/production.hpp"

namespace {

class RareTimings : public Tracing {
 protected:
  // The `busy` events, with a threshold of 100 ms, of a thread that has 200 ms stolen in the middle of its
  // work.
  static std::vector<json> runs_with_stolen_time(const std::string& work_ms) {
    Tracer tracer(
        {"--events", "busy", "--busy-threshold", "100ms", "--", RAW_RECORDS, "stolen", work_ms, "200"});
    Trace trace = tracer.result();
    const std::string printed = tracer.err();
    const int thread = std::stoi(printed.substr(printed.find("\nthread ") + std::strlen("\nthread ")));
    std::erase_if(trace.events, [&](const json& event) {
      return event.at("thread").at("id") != thread || event.at("ongoing");
    });
    return trace.events;
  }
};

TEST_F(RareTimings, TimeThatAHypervisorStealsIsAWaitForACpuAndNotBusy) {
  EXPECT_THAT(runs_with_stolen_time("30"), testing::IsEmpty());
  const std::vector<json> runs = runs_with_stolen_time("300");
  ASSERT_EQ(runs.size(), 1);
  EXPECT_GE(runs[0].at("runqueue_ns"), 190'000'000) << runs[0];
}

TEST_F(RareTimings, APinThatEndsAsItsCarrierRestartsDuringTheAttachCountsOnce) {
  Child target({RAW_RECORDS, "restart"});
  target.await_out("pinned");
  Tracer tracer(kAllPins + Words{"-p", target.pid_text()});
  target.await_out("restarted");
  target.finish();
  const Trace trace = tracer.result();
  EXPECT_EQ(trace.of_thread("restarted").at("reason"), "Blocked on monitor enter when pinned");
  EXPECT_EQ(trace.summary.at("lost"), 0);
  EXPECT_EQ(trace.total(), 1);
}

}  // namespace
