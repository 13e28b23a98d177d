// Those who wait for a pool, and those who have borrowed from it.
#include <gmock/gmock.h>

#include "support/made_up_service.hpp"

namespace pintrace::pools_test {
namespace {

using namespace std::chrono_literals;
using namespace made_up;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::uint64_t kPool = 64;

// Two threads wait for it. Nothing is on record of its borrowers.
Service empty_pool() {
  Service service = Service::listening();
  service.snapshot.resources[kPool] = {.kind = WaitKind::pool, .name = "Pool", .capacity = 1, .lent = 1};
  for (int count = 0; count < 2; ++count) service.add_thread({"borrow"}, WaitKind::pool).resource = kPool;
  return service;
}

void lend_to(Service& service, ActorKey borrower) {
  service.snapshot.resources[kPool].borrowers = Borrowers{{{borrower}}};
}

TEST(Pools, HaveLeakedIfNoBorrowerIsLeft) {
  Service service = empty_pool();
  service.snapshot.resources[kPool].borrowers = Borrowers();
  const Dump dump = service.dump();
  EXPECT_THAT(findings_of(dump), ElementsAre("stuck borrow:7"));
  EXPECT_THAT(dump.diagnosis.sentence, HasSubstr("leaked"));
  EXPECT_THAT(dump.worst().because, testing::Contains("The pool has lent out 1 of 1."));
}

TEST(Pools, ABorrowerThatWaitsIsTheNextStepAndNoLeak) {
  for (const bool is_on_record : {true, false}) {
    Service service = empty_pool();
    const ActorKey borrower = service.add_query({"query"}).key;
    if (is_on_record) lend_to(service, borrower);
    const Dump dump = service.dump();
    EXPECT_THAT(findings_of(dump), ElementsAre("stuck query:7"));
    EXPECT_THAT(dump.diagnosis.sentence, AllOf(HasSubstr("10.0.0.7:5432"), Not(HasSubstr("leak"))));
    ASSERT_EQ(dump.worst().chain.size(), 2);
    EXPECT_EQ(dump.worst().chain[1].inferred, !is_on_record);
  }
}

TEST(Pools, WithoutARecordHaveLeakedOnlyIfNoOtherWorkIsLeft) {
  Service service = empty_pool();
  EXPECT_THAT(service.dump().diagnosis.sentence, HasSubstr("leaked"));
  service.add_thread({"collect"}, WaitKind::future);
  EXPECT_THAT(service.findings(), ElementsAre("stuck borrow:7", "waiting collect:7"));
  EXPECT_THAT(service.dump().diagnosis.sentence, Not(HasSubstr("leak")));
}

TEST(Pools, AThreadFurtherOnInTheSameFunctionHasAShare) {
  Service service = empty_pool();
  service.add_sleeper({"borrow", 9});
  EXPECT_THAT(service.findings(), ElementsAre("stuck borrow:9"));
  EXPECT_THAT(service.dump().diagnosis.sentence, Not(HasSubstr("leak")));
}

TEST(Pools, AFunctionOfTheSameNameInAnotherFileHasNone) {
  Service service = empty_pool();
  service.edit_place(service.add_sleeper({"borrow", 9})).stack =
      std::make_shared<const Stack>(Stack{{{"borrow", "library.cpp", 9, "app"}}});
  EXPECT_THAT(service.findings(), ElementsAre("stuck borrow:7"));
  EXPECT_THAT(service.dump().diagnosis.sentence, HasSubstr("leaked"));
}

TEST(Pools, ABorrowerMayWaitForASecondShare) {
  Service service = empty_pool();
  Actor& nested = service.add_thread({"nested"}, WaitKind::pool);
  nested.resource = kPool;
  lend_to(service, nested.key);
  EXPECT_THAT(service.findings(), ElementsAre("stuck nested:7"));
  EXPECT_THAT(service.dump().diagnosis.sentence, AllOf(HasSubstr("one already"), Not(HasSubstr("leak"))));
}

TEST(Pools, AreOnlyContendedWhileABorrowerMovesOrTheyChangeHands) {
  Service service = empty_pool();
  lend_to(service, service.add_query({"query"}).key);
  EXPECT_THAT(service.findings(bytes_pass), ElementsAre("contended query:7"));
  const auto lend_to_another = [](Snapshot& later) {
    later.actors.pop_back();
    later.resources[kPool].borrowers = Borrowers{{{99}}};
  };
  EXPECT_THAT(service.findings(lend_to_another), ElementsAre("contended query:7"));
}

TEST(Pools, ALineIsAsOldAsItsBorrowersWait) {
  Service service = empty_pool();
  lend_to(service, service.add_query({"query"}, 2s).key);
  EXPECT_THAT(service.findings(), ElementsAre("unknown query:7"));
  EXPECT_THAT(findings_of(judge({service.watch_for(8s)})), ElementsAre("stuck query:7"));
}

}  // namespace
}  // namespace pintrace::pools_test
