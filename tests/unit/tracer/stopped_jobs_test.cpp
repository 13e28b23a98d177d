// Work that stands still with no client in sight: a shutdown, state D, and a program's only job.
#include <gmock/gmock.h>

#include "support/made_up_service.hpp"

namespace pintrace::stopped_jobs_test {
namespace {

using namespace std::chrono_literals;
using namespace made_up;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(StoppedJobs, AShutdownIsOwedEvenByAThreadThatSleeps) {
  Service service = Service::listening();
  Actor& thread = service.add_sleeper({"flush"});
  EXPECT_THAT(service.findings(), IsEmpty());
  thread.duty = Duty::shutdown;
  EXPECT_THAT(service.findings(), ElementsAre("stuck flush:7"));
  EXPECT_THAT(service.dump().diagnosis.sentence, HasSubstr("the process cannot exit"));
}

TEST(StoppedJobs, AShutdownThatMovesIsOnlySlow) {
  Service service = Service::listening();
  service.add_query({"flush"}).duty = Duty::shutdown;
  EXPECT_THAT(service.findings(bytes_pass), IsEmpty());
}

TEST(StoppedJobs, AThreadInStateDIsStuckIfItStaysThere) {
  Service service = Service::listening();
  service.snapshot.kernel_waits[service.add_thread({"save"}, WaitKind::file).key] = "nfs_wait_on_request";
  EXPECT_THAT(service.findings(), ElementsAre("stuck save:7"));
  EXPECT_THAT(service.dump().diagnosis.sentence, HasSubstr("state D, in nfs_wait_on_request"));
  EXPECT_THAT(service.findings([](Snapshot& later) { ++later.actors[0].stamp; }), IsEmpty());
}

Service job_that_asks() {
  Service job = Service::batch_job();
  job.add_query({"migrate"}).duty = Duty::main;
  return job;
}

Service job_that_waits_for(WaitKind kind) {
  Service job = Service::batch_job();
  Actor& main = job.add_thread({"run_round"}, kind);
  main.duty = Duty::main;
  job.edit_place(main).shapes.front().goes_on = true;
  return job;
}

TEST(OnlyJob, MayBeAWaitForAQueueOrAnExecutorToFinish) {
  EXPECT_THAT(job_that_waits_for(WaitKind::thread).findings(), ElementsAre("stuck run_round:7"));
}

TEST(OnlyJob, IsNoMainThreadThatAPeerMayWakeThroughASelector) {
  Service job = job_that_waits_for(WaitKind::latch);
  EXPECT_THAT(job.findings(), ElementsAre("stuck run_round:7"));
  job.add_thread({"watch_session"}, WaitKind::selector);
  EXPECT_THAT(job.findings(), IsEmpty());
}

TEST(OnlyJob, AMainThreadThatWaitsForStuckWorkIsNoProblemOfItsOwn) {
  Service job = job_that_waits_for(WaitKind::future);
  job.add_query({"fetch"});
  EXPECT_THAT(job.findings(), ElementsAre("stuck fetch:7"));
}

TEST(OnlyJob, IsNotExcusedByAThreadThatIsOnlyCaughtAwake) {
  Service job = job_that_asks();
  job.add_thread({"tick"}, WaitKind::running, 0s);
  EXPECT_THAT(job.findings(), ElementsAre("waiting migrate:7"));
  const auto rests = [](Snapshot& later) { later.actors.back().kind = WaitKind::timer; };
  EXPECT_THAT(findings_of(judge({job.watch_for(10s, rests)})), ElementsAre("stuck migrate:7"));
}

TEST(OnlyJob, IsStuckIfItWaitsWithoutATimeout) {
  Service job = job_that_asks();
  EXPECT_THAT(job.findings(), ElementsAre("stuck migrate:7"));
  EXPECT_THAT(job.dump().diagnosis.sentence, HasSubstr("the process does nothing else"));
  EXPECT_THAT(job.findings(bytes_pass), IsEmpty());
  job.actor(1).timed = true;
  EXPECT_THAT(job.findings(), ElementsAre("waiting migrate:7"));
}

TEST(OnlyJob, IsNoneBesideOtherWorkOrARoutine) {
  Service working = job_that_asks();
  working.add_thread({"compute"}, WaitKind::running, 0s);
  EXPECT_THAT(working.findings(), ElementsAre("waiting migrate:7"));
  Service with_routine = job_that_asks();
  with_routine.add_sleeper({"report"});
  EXPECT_THAT(with_routine.findings(), ElementsAre("waiting migrate:7"));
}

TEST(OnlyJob, ThatPollsIsStuckOnlyIfItIsKnownToWriteNothing) {
  Service job = Service::batch_job();
  job.edit_place(job.add_timed_thread({"await_file"}, WaitKind::sleep, 100ms, 0s)).shapes = {kPollingLoop};
  const auto findings_with = [&](std::optional<std::uint64_t> writes) {
    job.start.usage.writes = writes;
    return findings_of(judge({job.watch_for(10s)}));
  };
  EXPECT_THAT(findings_with(0), ElementsAre("stuck await_file:7"));
  EXPECT_THAT(findings_with(1), ElementsAre("waiting await_file:7"));
  EXPECT_THAT(findings_with(std::nullopt), ElementsAre("waiting await_file:7"));
}

TEST(OnlyJob, AMainThreadsLatchIsStuckIfWorkFollowsAndNobodyCanOpenIt) {
  Service job = Service::batch_job();
  job.add_thread({"start"}, WaitKind::latch).duty = Duty::main;
  EXPECT_THAT(job.findings(), IsEmpty());
  job.edit_place(job.actor(1)).shapes = {{.goes_on = true}};
  EXPECT_THAT(job.findings(), ElementsAre("stuck start:7"));
  job.add_thread({"next_job"}, WaitKind::queue);
  EXPECT_THAT(job.findings(), ElementsAre("stuck start:7")) << "only the main thread could feed that one";
  job.actor(2).timed = true;
  EXPECT_THAT(job.findings(), IsEmpty());
}

TEST(OnlyJob, ThatWaitsForAChildIsUndecided) {
  Service job = Service::batch_job();
  job.add_thread({"compile"}, WaitKind::child).duty = Duty::main;
  EXPECT_THAT(job.findings(), ElementsAre("waiting compile:7"));
}

TEST(UnexplainedWaits, AreWaitingHoweverManyThreadsHaveThem) {
  Service service = Service::listening();
  for (int count = 1; count <= 20; ++count) {
    service.add_thread({"collect"}, WaitKind::future);
    EXPECT_THAT(service.findings(), ElementsAre("waiting collect:7")) << count;
  }
  service.edit_place(service.actor(1)).is_allowed = true;
  EXPECT_THAT(service.findings(), IsEmpty());
}

}  // namespace
}  // namespace pintrace::stopped_jobs_test
