// Waits whose holder is in another process.
#include <gmock/gmock.h>

#include "support/made_up_process.hpp"

namespace pintrace::across_processes_test {
namespace {

using namespace made_up;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::UnorderedElementsAre;

constexpr std::uint32_t kShop = 7, kStock = 8, kBystander = 9;

// Keys and addresses are the same in both processes, so only the pid tells them apart.
Dump judge_cycle(const std::string& host_of_stock) {
  Process shop(kShop), stock(kStock, host_of_stock);
  stock.give_lock(1, {shop.waits_for_lock({"order"}, 1), kShop});
  shop.give_lock(1, {stock.waits_for_lock({"reserve"}, 1), kStock});
  return judge({Process(kBystander).watch(), shop.watch(), stock.watch()});
}

Dump judge_chain(const std::string& host_of_stock) {
  Process shop(kShop), stock(kStock, host_of_stock);
  for (int count = 0; count < 5; ++count) shop.waits_for_lock({"order"}, 1);
  shop.give_lock(1, {stock.waits_for_lock({"reserve"}, 1), kStock});
  stock.give_lock(1, {stock.waits_for_permit({"recount"}, 2)});
  return judge({stock.watch(), shop.watch()});
}

auto step_in(std::uint32_t pid, const std::string& function) {
  return AllOf(Field(&Step::pid, pid), Field(&Step::process, "app-" + std::to_string(pid)),
               Field(&Step::frame, testing::Optional(Field(&Frame::function, function))));
}

TEST(AcrossProcesses, ACycleIsOneDeadlockOfBoth) {
  const Dump dump = judge_cycle("host");
  EXPECT_THAT(findings_of(dump), ElementsAre("deadlocked order:7"));
  EXPECT_EQ(dump.diagnosis.pid, kShop);
  EXPECT_THAT(dump.worst().chain, ElementsAre(step_in(kShop, "order"), step_in(kStock, "reserve")));
  const auto is = [](Verdict verdict) { return Field(&ProcessVerdict::verdict, verdict); };
  EXPECT_THAT(dump.processes,
              ElementsAre(is(Verdict::healthy), is(Verdict::deadlocked), is(Verdict::deadlocked)));
}

TEST(AcrossProcesses, AChainIsOneProblemWithItsCauseInTheOther) {
  const Dump dump = judge_chain("host");
  EXPECT_THAT(findings_of(dump), ElementsAre("stuck recount:7"));
  EXPECT_THAT(dump.worst().chain,
              ElementsAre(step_in(kShop, "order"), step_in(kStock, "reserve"), step_in(kStock, "recount")));
}

TEST(AcrossProcesses, APidMeansNothingOnAnotherHost) {
  EXPECT_THAT(findings_of(judge_cycle("other")), UnorderedElementsAre("stuck order:7", "stuck reserve:7"));
  const Dump dump = judge_chain("other");
  EXPECT_THAT(findings_of(dump), UnorderedElementsAre("stuck order:7", "stuck recount:7"));
  for (const FindingView& finding : dump.findings)
    EXPECT_THAT(finding.chain, Each(Field(&Step::pid, finding.pid)));
}

}  // namespace
}  // namespace pintrace::across_processes_test
