// Verdicts about carriers and CPU time.
#include <gmock/gmock.h>

#include "diagnosis/load/usage.hpp"
#include "support/made_up_process.hpp"

namespace pintrace::load_test {
namespace {

using namespace std::chrono_literals;
using namespace made_up;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(HeldCarriers, AreNoProblemWhileOneIsLeft) {
  Process process;
  process.hold_carrier(process.add_waiter({"load"}, WaitKind::sleep, 0));
  const Dump dump = judge(process);
  EXPECT_THAT(findings_of(dump), ElementsAre("held load:7"));
  EXPECT_FALSE(is_problem(dump.diagnosis.verdict));
  EXPECT_EQ(dump.diagnosis.held, 1);
  EXPECT_EQ(dump.diagnosis.carriers, 2);

  process.hold_carrier(process.add_waiter({"load"}, WaitKind::sleep, 0));
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("starved load:7"));
}

TEST(HeldCarriers, TakeARealShareOfTheTime) {
  Process process;
  process.hold_carrier(process.add_waiter({"load"}, WaitKind::sleep, 0));
  process.start.occupancy_before[0].held = 30ms;
  EXPECT_EQ(judge(process).diagnosis.verdict, Verdict::healthy);
}

TEST(HeldCarriers, AStallIsStarvationThoughItsDumpComesTooLate) {
  Process process;
  process.start.follows_stall = true;
  const Dump late = judge(process);
  EXPECT_THAT(findings_of(late), ElementsAre("starved"));
  EXPECT_TRUE(late.diagnosis.follows_stall);
  EXPECT_THAT(late.diagnosis.sentence, HasSubstr("could not tell why"));
  EXPECT_THAT(late.worst().because, ElementsAre(HasSubstr("just before this dump")));

  process.hold_carrier(process.add_waiter({"load"}, WaitKind::sleep, 0));
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("starved", "held load:7")) << "it hides nothing else";
  process.hold_carrier(process.add_waiter({"load"}, WaitKind::sleep, 0));
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("starved load:7")) << "it came in time";
}

TEST(CpuUsage, AQueueForACpuIsThrottlingOnlyIfNoneIsIdle) {
  Usage usage{.span = 1s, .cpus = 2, .threads = {200ms, 600ms}, .process_cpu = 200ms, .idle_cpu = 800ms};
  EXPECT_FALSE(is_throttled(usage));
  usage.idle_cpu = 0ms;
  EXPECT_TRUE(is_throttled(usage));
}

TEST(CpuUsage, OverloadGetsMoreCarriersOnlyIfACpuIsIdleAndNoQuotaIsReached) {
  const auto sentence_for = [](Nanos idle, std::optional<double> quota) {
    Process process;
    process.start.occupancy_before[0] = {.span = 1s, .capacity = 2s, .has_backlog = true};
    process.start.usage = {.span = 60s, .cpus = 4, .idle_cpu = idle, .quota = quota};
    const Dump dump = judge(process);
    EXPECT_THAT(findings_of(dump), ElementsAre("saturated"));
    return dump.diagnosis.sentence;
  };
  EXPECT_THAT(sentence_for(60s, {}), HasSubstr("so add carriers"));
  EXPECT_THAT(sentence_for(6s, {}), HasSubstr("no CPU is free"));
  EXPECT_THAT(sentence_for(60s, 2), HasSubstr("no CPU is free"));
}

TEST(CpuUsage, CarriersThatOnlyQueueBehindEachOtherHaveTheirCpus) {
  EXPECT_FALSE(keeps_carriers_from_cpu({.span = 1s, .cpus = 2, .carriers = {2s, 6s}, .threads = {2s, 6s}}));
  EXPECT_TRUE(keeps_carriers_from_cpu(
      {.span = 1s, .cpus = 2, .carriers = {200ms, 1800ms}, .threads = {200ms, 1800ms}}));
}

}  // namespace
}  // namespace pintrace::load_test
