// Which findings a dump gives when several could be, and the facts that each has.
#include <gmock/gmock.h>

#include "support/made_up_process.hpp"

namespace pintrace::findings_test {
namespace {

using namespace std::chrono_literals;
using namespace made_up;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// On locks 1 and 2.
void add_deadlock(Process& process) {
  process.give_lock(1, {process.waits_for_lock({"debit"}, 2)});
  process.give_lock(2, {process.waits_for_lock({"credit"}, 1)});
}

void add_leak(Process& process, const std::string& function, std::uint64_t semaphore, int waiters) {
  for (; waiters > 0; --waiters) process.waits_for_permit({function}, semaphore);
}

TEST(SeparateProblems, AreAllGivenTheWorstFirst) {
  Process process;
  add_leak(process, "export_rows", 10, 5);
  add_leak(process, "admit", 11, 20);
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("stuck admit:7", "stuck export_rows:7"));

  add_deadlock(process);
  const Dump dump = judge(process);
  EXPECT_THAT(findings_of(dump), ElementsAre("deadlocked debit:7", "stuck admit:7", "stuck export_rows:7"));
  EXPECT_EQ(dump.diagnosis.verdict, Verdict::deadlocked);
  EXPECT_EQ(dump.diagnosis.sentence, dump.findings.front().sentence);
}

TEST(SeparateProblems, MayBeTwoDeadlocks) {
  Process process;
  add_deadlock(process);
  process.give_lock(3, {process.waits_for_lock({"pack"}, 4)});
  process.give_lock(4, {process.waits_for_lock({"ship"}, 3)});
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("deadlocked debit:7", "deadlocked pack:7"));
}

TEST(SeparateProblems, LongerQueuesThatStandStillHideNoneThatMoves) {
  Process process;
  for (std::uint64_t lock = 1; lock <= 4; ++lock) {
    process.give_lock(lock, {process.waits_for_permit({"holder" + std::to_string(lock)}, 10 + lock)});
    for (int count = 0; count < (lock == 1 ? 3 : 9); ++count)
      process.waits_for_lock({"request" + std::to_string(lock)}, lock);
  }
  const auto wake_first_holder = [](Snapshot& later, int /*number*/) { later.actors.front().stamp = 1; };
  EXPECT_THAT(findings_of(judge({process.watch(2, wake_first_holder)})),
              ElementsAre("stuck holder2:7", "stuck holder3:7", "stuck holder4:7", "contended holder1:7"));
}

TEST(Symptoms, ThreadsBehindADeadlockAreNoProblemOfTheirOwn) {
  Process process;
  process.give_lock(3, {process.waits_for_lock({"audit"}, 1)});
  for (int count = 0; count < 20; ++count) process.waits_for_lock({"request"}, 3);
  add_deadlock(process);
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("deadlocked debit:7"));
}

TEST(Symptoms, TwoQueuesBehindOneHolderAreOneProblem) {
  Process process;
  const ActorKey holder = process.waits_for_permit({"refresh"}, 10);
  for (const std::uint64_t lock : {1U, 2U}) {
    process.give_lock(lock, {holder});
    for (int count = 0; count < 5; ++count) process.waits_for_lock({lock == 1 ? "read" : "write"}, lock);
  }
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("stuck refresh:7"));
}

TEST(Symptoms, NothingMovesInAStoppedProcessButItsDeadlockIsReal) {
  Process process;
  process.start.usage.stop = Stop::signal;
  add_leak(process, "admit", 10, 20);
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("paused"));
  add_deadlock(process);
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("deadlocked debit:7", "paused"));
}

TEST(Symptoms, AResultMayComeOnceThereIsACarrierButALeakStays) {
  Process process;
  add_leak(process, "admit", 10, 5);
  process.snapshot.resources[10] = {.kind = WaitKind::semaphore, .name = "Slots", .borrowers = Borrowers()};
  for (int count = 0; count < 20; ++count) process.add_waiter({"collect"}, WaitKind::future, 11);
  process.hold_carrier(process.add_waiter({"load"}, WaitKind::sleep, 0));
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("stuck admit:7", "waiting collect:7", "held load:7"));
  process.hold_carrier(process.add_waiter({"load"}, WaitKind::sleep, 0));
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("starved load:7", "stuck admit:7"));
  process.snapshot.resources[10].borrowers.reset();
  EXPECT_THAT(findings_of(judge(process)), ElementsAre("starved load:7"))
      << "the others may have the permits";
}

// Those of the only finding.
std::vector<std::string> facts_of(const ProcessEvidence& evidence, Verdict verdict) {
  const Dump dump = judge({evidence});
  EXPECT_EQ(dump.findings.size(), 1) << name_of(verdict);
  EXPECT_EQ(dump.worst().verdict, verdict) << dump.diagnosis.sentence;
  return dump.worst().because;
}

TEST(Facts, OfWaits) {
  Process deadlocked;
  add_deadlock(deadlocked);
  EXPECT_THAT(facts_of(deadlocked.watch(), Verdict::deadlocked),
              ElementsAre(HasSubstr("2 threads form a cycle")));

  Process queued;
  add_leak(queued, "admit", 10, 20);
  EXPECT_THAT(facts_of(queued.watch(3), Verdict::stuck),
              ElementsAre(HasSubstr("20 threads wait"), HasSubstr("In 3 snapshots over 2m")));
  const auto let_one_in = [](Snapshot& later, int number) {
    later.actors.erase(later.actors.begin(), later.actors.begin() + number);
  };
  EXPECT_THAT(facts_of(queued.watch(3, let_one_in), Verdict::contended),
              ElementsAre(HasSubstr("20 threads wait"), HasSubstr("the queue moved")));
}

TEST(Facts, OfHeldCarriers) {
  Process process;
  process.hold_carrier(process.add_waiter({"load"}, WaitKind::sleep, 0));
  EXPECT_THAT(facts_of(process.watch(), Verdict::held),
              ElementsAre(HasSubstr("1 of 2 carriers"), HasSubstr("50%")));
  process.hold_carrier(process.add_waiter({"load"}, WaitKind::sleep, 0));
  process.actor(process.add_waiter({"request"}, WaitKind::carrier, 0)).activity = Activity::runnable;
  EXPECT_THAT(facts_of(process.watch(), Verdict::starved),
              ElementsAre(HasSubstr("2 of 2 carriers"), HasSubstr("100%"), HasSubstr("1 thread was ready")));
}

TEST(Facts, OfTimeThatWasLacking) {
  Process process;
  process.start.usage = {.span = 60s, .collecting = 45s, .paused = 45s};
  EXPECT_THAT(facts_of(process.watch(), Verdict::paused), ElementsAre(HasSubstr("pauses took 45")));

  process.start.usage = {.span = 60s, .cpus = 2, .threads = {15s, 45s}, .process_cpu = 15s, .quota = 0.25};
  EXPECT_THAT(facts_of(process.watch(), Verdict::throttled),
              ElementsAre(HasSubstr("ran on 0.25 CPUs, and waited for 0.75"), HasSubstr("quota of 0.25")));

  process.start.usage = {.span = 60s, .cpus = 2, .threads = {120s, 0s}, .process_cpu = 120s};
  process.start.occupancy_before[0] = {.span = 1s, .capacity = 2s, .has_backlog = true};
  EXPECT_THAT(facts_of(process.watch(), Verdict::saturated),
              ElementsAre(HasSubstr("no carrier was idle"), HasSubstr("ran on 2.00 CPUs")));
}

TEST(Facts, OfWhatWasNotRead) {
  Process process;
  EXPECT_THAT(judge(process).findings, IsEmpty());
  EXPECT_THAT(facts_of(process.watch(1), Verdict::unknown), Contains(HasSubstr("read only once")));
  process.snapshot.gaps = {"3 stacks", "its locks"};
  EXPECT_THAT(facts_of(process.watch(), Verdict::unknown),
              ElementsAre("Not checked: 3 stacks.", "Not checked: its locks."));
}

}  // namespace
}  // namespace pintrace::findings_test
