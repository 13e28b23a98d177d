// Tasks and timers that wait for an executor.
#include <gmock/gmock.h>

#include "support/made_up_service.hpp"

namespace pintrace::queued_work_test {
namespace {

using namespace std::chrono_literals;
using namespace made_up;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Service executor(WorkQueue queue, int workers = 1) {
  Service service = Service::listening();
  queue.name = "ThreadPoolExecutor";
  service.snapshot.work_queues[1] = queue;
  for (; workers > 0; --workers) service.add_sleeper({"job"}).work_queue = 1;
  return service;
}

TEST(QueuedWork, OneTaskBehindOneWorkerIsStuck) {
  EXPECT_THAT(executor({}).findings(), IsEmpty());
  const Dump dump = executor({.backlog = 1}).dump();
  EXPECT_THAT(findings_of(dump), ElementsAre("stuck job:7"));
  EXPECT_THAT(dump.diagnosis.sentence, HasSubstr("1 task queues for the same executor"));
}

TEST(QueuedWork, MayBeAnOverdueTimer) {
  const Dump dump = executor({.overdue = 25s}).dump();
  EXPECT_THAT(findings_of(dump), ElementsAre("stuck job:7"));
  EXPECT_THAT(dump.diagnosis.sentence, HasSubstr("a timer of the same ThreadPoolExecutor is 25"));
}

TEST(QueuedWork, MovesIfATaskIsCompletedOrTheBacklogShrinks) {
  const Service service = executor({.backlog = 500, .completed = 9}, 2);
  EXPECT_THAT(service.findings([](Snapshot& later) { later.work_queues[1].completed = 10; }), IsEmpty());
  EXPECT_THAT(service.findings([](Snapshot& later) { --later.work_queues[1].backlog; }), IsEmpty());
  EXPECT_THAT(service.findings([](Snapshot& later) { ++later.work_queues[1].backlog; }),
              ElementsAre("stuck job:7"));
}

TEST(QueuedWork, IsOnlySlowWhileOneWorkerMoves) {
  Service service = executor({.backlog = 500});
  service.add_query({"copy_rows"}).work_queue = 1;
  EXPECT_THAT(service.findings(bytes_pass), IsEmpty());
  EXPECT_EQ(service.dump().diagnosis.verdict, Verdict::stuck);
}

TEST(QueuedWork, IsAboutToBeTakenByAnIdleWorker) {
  Service service = executor({.backlog = 1});
  Actor& idle = service.add_thread({"next_job"}, WaitKind::condition);
  idle.work_queue = 1;
  service.edit_place(idle).awaits_work = true;
  EXPECT_THAT(service.findings(), IsEmpty());
}

TEST(QueuedWork, IsAsOldAsTheYoungestWorkersWait) {
  Service service = executor({.backlog = 500}, 3);
  service.actor(2).age = 2s;
  EXPECT_THAT(service.findings(), ElementsAre("unknown job:7"));
}

TEST(QueuedWork, IsNotOwedByAnotherExecutorsWorker) {
  Service service = executor({});
  service.snapshot.work_queues[2].backlog = 5;
  service.add_thread({"compute"}, WaitKind::running, 0s).work_queue = 2;
  EXPECT_THAT(service.findings(), IsEmpty());
}

}  // namespace
}  // namespace pintrace::queued_work_test
