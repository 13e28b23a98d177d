// What proves a deadlock within one process.
#include <gmock/gmock.h>

#include "support/made_up_process.hpp"

namespace pintrace::deadlock_test {
namespace {

using namespace made_up;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Deadlocks, AnInferredEdgeProvesNone) {
  Process process;
  process.give_lock(1, {process.waits_for_lock({"debit"}, 2)});
  process.give_lock(2, {process.waits_for_lock({"credit"}, 1)});
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("deadlocked debit:7"));

  process.snapshot.resources[1].holder.inferred = true;
  process.snapshot.resources[2].holder.inferred = true;
  EXPECT_THAT(judge(process).worst().chain, Contains(Field(&Step::inferred, true)));
  process.snapshot.resources[2].holder.inferred = false;
  EXPECT_THAT(findings_of(judge(process)), ElementsAre(StartsWith("stuck ")));
}

TEST(Deadlocks, ATaskThatHoldsALockNeedsTheLoopThatWaitsForIt) {
  Process process = Process::with_loop();
  const ActorKey task = process.add_waiter({"refresh", 12}, WaitKind::sleep, 0);
  process.actor(task).timed = true;
  process.give_lock(1, {task});
  const ActorKey loop = process.waits_for_lock({"lookup", 30}, 1);
  process.hold_carrier(loop);

  const Dump dump = judge(process);
  EXPECT_THAT(findings_of(dump), ElementsAre("deadlocked refresh:12"));
  EXPECT_THAT(dump.worst().chain, ElementsAre(Field(&Step::text, HasSubstr("lookup #2 waits for")),
                                              Field(&Step::text, HasSubstr("refresh #1 needs that loop"))));
  EXPECT_THAT(dump.worst().advice, HasSubstr("await"));

  process.actor(loop).timed = true;
  EXPECT_EQ(judge(process).diagnosis.verdict, Verdict::starved) << "the loop will give up";
  process.actor(loop).timed = false;
  process.actor(task).pool = 1;
  EXPECT_EQ(judge(process).diagnosis.verdict, Verdict::starved) << "another loop can run the task";
}

}  // namespace
}  // namespace pintrace::deadlock_test
