// How old a wait must be to count, and for how long a dump watches one that is younger.
#include <gmock/gmock.h>

#include "diagnosis/watch_plan.hpp"
#include "support/made_up_service.hpp"

namespace pintrace::ages_test {
namespace {

using namespace std::chrono_literals;
using namespace made_up;
using testing::ElementsAre;
using testing::IsEmpty;

Service hung_for(Nanos age) {
  Service service = Service::listening();
  service.add_query({"handle"}, age);
  service.add_client(age);
  return service;
}

Nanos watch_needed_by(const Service& service) {
  const Evidence evidence{{service.watch_for(100ms)}};
  Study study(evidence);
  return time_needed(study, diagnose(study), 0);
}

TEST(Ages, AWaitIsStuckOnceItsAgeAndTheWatchAddUp) {
  EXPECT_THAT(hung_for(9s).findings(), ElementsAre("stuck handle:7"));
  EXPECT_THAT(hung_for(9s - 1ms).findings(), ElementsAre("unknown handle:7"));

  Service impatient = hung_for(2s);
  impatient.start.stuck_after = 3s;
  EXPECT_THAT(impatient.findings(), ElementsAre("stuck handle:7"));
  impatient.start.stuck_after = 3s + 1ms;
  EXPECT_THAT(impatient.findings(), ElementsAre("unknown handle:7"));
}

TEST(Ages, OnlyAYoungWaitIsWatched) {
  EXPECT_EQ(watch_needed_by(hung_for(1s)), 10s);
  EXPECT_EQ(watch_needed_by(hung_for(1h)), 0s);
  Service healthy = Service::listening();
  healthy.add_thread({"next_job"}, WaitKind::queue, 1s);
  healthy.add_sleeper({"report"}, 1s);
  EXPECT_EQ(watch_needed_by(healthy), 0s);
}

TEST(Ages, AnOldHangIsNotKeptWaitingForALesserSuspicion) {
  Service service = hung_for(1h);
  service.add_thread({"collect"}, WaitKind::future, 1s);
  EXPECT_EQ(watch_needed_by(service), 0s);
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7"));
}

TEST(Ages, ATraceLeavesAYoungWaitToItsLaterChecks) {
  Service service = hung_for(1s);
  service.start.is_brief = false;
  EXPECT_EQ(watch_needed_by(service), 850ms);
  EXPECT_THAT(service.findings(), IsEmpty());
}

TEST(Ages, ThatAreUnknownComeFromTheWatchAlone) {
  const Service service = hung_for(0s);
  EXPECT_THAT(findings_of(judge({service.watch_for(10s - 1ms)})), ElementsAre("unknown handle:7"));
  EXPECT_THAT(findings_of(judge({service.watch_for(10s)})), ElementsAre("stuck handle:7"));
}

TEST(Ages, AThreadThatPollsItsSocketIsAsOldAsTheSilence) {
  Service service = hung_for(kLongAgo);
  service.actor(1).age = 100ms;
  service.actor(1).timed = true;
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7"));
}

TEST(Ages, AThreadThatSendsIsNoOlderThanTheSilence) {
  Service service = hung_for(kLongAgo);
  service.actor(1).sends = true;
  EXPECT_THAT(service.findings(), ElementsAre("stuck handle:7"));
  service.snapshot.descriptors[1].silence = 2s;
  EXPECT_THAT(service.findings(), ElementsAre("unknown handle:7"));
}

Service line_behind(Nanos holders_age) {
  Service service = Service::listening();
  service.add_thread({"request"}, WaitKind::lock, 1h).resource = 1;
  service.give_lock(1, {service.add_query({"refresh"}, holders_age).key});
  return service;
}

TEST(Ages, ALineIsAsOldAsItsHoldersWait) {
  EXPECT_THAT(line_behind(9s).findings(), ElementsAre("stuck refresh:7"));
  EXPECT_THAT(line_behind(9s - 1ms).findings(), ElementsAre("unknown refresh:7"));
  EXPECT_THAT(line_behind(9s).findings(bytes_pass), IsEmpty());
}

TEST(Ages, AHolderThatHasEndedNeedsNone) {
  Service service = Service::listening();
  service.add_thread({"request"}, WaitKind::lock, 1ms).resource = 1;
  service.snapshot.resources[1] = {.name = "Lock", .ended_holder = ThreadName{9, "gone"}};
  EXPECT_THAT(service.findings(), ElementsAre("stuck request:7"));
}

TEST(Ages, MayBeTwiceWhatIsUsualAtThePlaceOrThePort) {
  for (const bool is_of_port : {false, true}) {
    const auto verdict_at = [&](Nanos age) {
      Service service = hung_for(age - kShortWatch);
      service.start.is_brief = false;
      (is_of_port ? service.port().habit.usual_wait : service.edit_place(service.actor(1)).usual_wait) = 20s;
      return service.dump().diagnosis.verdict;
    };
    EXPECT_FALSE(is_problem(verdict_at(40s - 1ms))) << is_of_port;
    EXPECT_EQ(verdict_at(40s), Verdict::stuck) << is_of_port;
  }
}

TEST(Ages, TellAWaiterThatGotItsTurnFromOneThatTimedOut) {
  const auto findings_with = [](Nanos timeout) {
    Service service = Service::listening();
    for (int count = 0; count < 5; ++count)
      service.add_timed_thread({"admit"}, WaitKind::semaphore, timeout, 20s).resource = 1;
    return service.findings([](Snapshot& later) { later.actors.erase(later.actors.begin()); });
  };
  EXPECT_THAT(findings_with(21'250ms), ElementsAre("stuck admit:7"));
  EXPECT_THAT(findings_with(21'251ms), ElementsAre("contended admit:7"));
}

}  // namespace
}  // namespace pintrace::ages_test
