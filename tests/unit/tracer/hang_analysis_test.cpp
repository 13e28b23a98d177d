#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

#include "analysis/events/pressure.hpp"
#include "analysis/events/sites.hpp"
#include "analysis/frames/hottest_stack.hpp"
#include "analysis/hangs/conclusion.hpp"
#include "analysis/hangs/jam.hpp"
#include "analysis/hangs/usage.hpp"
#include "analysis/hangs/wait_graph.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

int below(int limit) { return *rc::gen::resize(100, rc::gen::inRange(0, limit)); }

// Thread n holds resource n, and the first two threads may be on the two carriers.
Snapshot random_snapshot() {
  const auto count = 2 + static_cast<ActorKey>(below(5));
  Snapshot snapshot;
  snapshot.loads = {{.carriers = 2}};
  for (ActorKey key = 1; key <= count; ++key) {
    Actor thread{.key = key, .id = key};
    thread.activity = key <= 2 && below(5) > 0 ? Activity::mounted
                      : below(3) == 0          ? Activity::runnable
                                               : Activity::unmounted;
    if (thread.activity != Activity::runnable && below(8) > 0)
      thread.resource = 1 + static_cast<ActorKey>(below(static_cast<int>(count)));
    thread.timed = below(10) == 0;
    if (key <= 2) snapshot.carriers.push_back({0, 0, thread.activity == Activity::mounted ? key : 0, ""});
    snapshot.actors.push_back(thread);
    snapshot.resources[key].holder = key;
  }
  return snapshot;
}

// Lets every thread that can go on finish, until none can.
std::set<ActorKey> left_over(const Snapshot& snapshot) {
  std::set<ActorKey> left;
  for (const Actor& thread : snapshot.actors) left.insert(thread.key);
  for (std::size_t round = 0; round < snapshot.actors.size(); ++round) {
    for (const Actor& thread : snapshot.actors) {
      const bool has_carrier =
          !left.contains(snapshot.carriers[0].mounted) || !left.contains(snapshot.carriers[1].mounted);
      if (thread.activity == Activity::runnable ? has_carrier
                                                : thread.timed || !left.contains(thread.resource))
        left.erase(thread.key);
    }
  }
  return left;
}

TEST(WaitGraphs, FindExactlyTheThreadsThatCanNeverGoOn) {
  int deadlocks = 0;
  EXPECT_TRUE(rc::check([&] {
    const Snapshot snapshot = random_snapshot();
    const WaitGraph graph(snapshot);
    const std::set<ActorKey> stuck = left_over(snapshot);
    for (std::size_t index = 0; index < snapshot.actors.size(); ++index)
      RC_ASSERT(graph.is_stuck(index) == stuck.contains(index + 1));
    RC_ASSERT(graph.find_deadlock().empty() == stuck.empty());
    deadlocks += stuck.empty() ? 0 : 1;
  }));
  EXPECT_THAT(deadlocks, testing::AllOf(testing::Gt(10), testing::Lt(90)));
}

TEST(WaitGraphs, LeaveMereVictimsOutOfTheCycle) {
  Snapshot snapshot;
  for (const auto& [key, awaited] : {std::pair<ActorKey, ActorKey>{1, 2}, {2, 3}, {3, 2}}) {
    snapshot.actors.push_back({.key = key, .resource = awaited});
    snapshot.resources[key].holder = key;
  }
  EXPECT_THAT(WaitGraph(snapshot).find_deadlock(), testing::UnorderedElementsAre(1, 2));
  snapshot.actors[2].moving = true;
  EXPECT_THAT(WaitGraph(snapshot).find_deadlock(), testing::IsEmpty());
}

Event event_at(const std::string& function, Nanos start, Nanos end, std::uint32_t tid = 0) {
  Event event;
  event.start = start;
  event.duration = end - start;
  event.os_thread.tid = tid;
  event.stack = std::make_shared<const Stack>(Stack{{Frame{function, {}, 0, {}}}});
  return event;
}

TEST(Pressure, ASitesHarmIsTheTimeInWhichItHeldOneCarrierAndNoneWasLeft) {
  EXPECT_TRUE(rc::check([] {
    constexpr int kLength = 60;
    constexpr std::uint32_t kCarriers = 3;
    PressureMeter meter;
    meter.add_sample({0, 0ns, {.carriers = kCarriers}});
    std::vector<Event> events;
    std::array<std::multiset<std::string>, kLength> holding;
    for (std::uint32_t tid = 0; tid < kCarriers; ++tid) {
      for (int start = below(5), end = 0; (end = start + 1 + below(20)) <= kLength; start = end + below(3)) {
        const std::string site = below(2) == 0 ? "a" : "b";
        events.push_back(event_at(site, Nanos(start), Nanos(end), tid));
        meter.add_finished({0, tid, 0, Nanos(start), Nanos(end)});
        for (int time = start; time < end; ++time) holding.at(static_cast<std::size_t>(time)).insert(site);
      }
    }
    std::ranges::sort(events, {}, &Event::end);
    SiteTable sites;
    for (Event& event : events) {
      event.pressure = meter.measure(event, 0);
      sites.add(event);
    }
    for (const Site& site : sites.by_harm()) {
      RC_ASSERT(site.all_held.count() == std::ranges::count_if(holding, [&](const auto& now) {
                  return now.size() == kCarriers && now.contains(site.frame.function);
                }));
    }
  }));
}

TEST(Pressure, CountsAHoldThatIsStillOpenAndOnlyTheSamplesOfItsOwnTime) {
  PressureMeter meter;
  EXPECT_FALSE(meter.measure(event_at("a", 10ns, 20ns), 0));
  for (const auto& [time, runnable] : {std::pair(5ns, 90U), {12ns, 3U}, {18ns, 2U}, {25ns, 80U}})
    meter.add_sample({0, time, {.carriers = 2, .runnable = runnable}});
  meter.set_open(std::array{CarrierHold{0, 1, 0, 16ns}});
  const Pressure pressure = meter.measure(event_at("a", 10ns, 20ns), 0).value();
  EXPECT_EQ(pressure.all_held, 4ns);
  EXPECT_EQ(pressure.held, 2);
  EXPECT_EQ(pressure.runnable, 3);
}

TEST(Pressure, TellsApartSitesThatDifferOnlyInTheirFile) {
  PressureMeter meter;
  meter.add_sample({0, 0ns, {.carriers = 2}});
  for (const std::uint32_t tid : {0U, 1U}) meter.add_finished({0, tid, 0, 10ns, 20ns});
  for (const std::uint32_t tid : {0U, 1U}) {
    Event event = event_at("run", 10ns, 20ns, tid);
    event.stack = std::make_shared<const Stack>(Stack{{Frame{"run", tid == 0 ? "a.cpp" : "b.cpp", 7, {}}}});
    const Pressure pressure = meter.measure(event, 0).value();
    EXPECT_EQ(pressure.all_held, 10ns);
    EXPECT_EQ(pressure.all_held_before, 0ns);
  }
}

TEST(HottestStacks, WeighSamplesByTheTimeThatTheyStandFor) {
  HottestStack run;
  EXPECT_EQ(run.hottest(), nullptr);
  for (const Nanos end : {1ms, 2ms, 3ms, 4ms}) run.add(event_at("early", 0ns, end));
  run.add(event_at("late", 0ns, 100ms));
  EXPECT_EQ(run.hottest()->stack->frames[0].function, "late");
}

TEST(JamFinding, AnAnswerThatLiesUnreadIsNoDeadPeer) {
  for (const bool has_unread : {false, true}) {
    Snapshot snapshot;
    Place asking;
    asking.stack = std::make_shared<const Stack>(Stack{{{"ask", "app.cpp", 7, "app"}}});
    snapshot.places.push_back(std::make_shared<const Place>(asking));
    snapshot.descriptors[5] = {WaitKind::socket, "tcp 10.0.0.7:80", false, Turn::theirs, 1, {}, has_unread};
    for (ActorKey key = 1; key <= 3; ++key)
      snapshot.actors.push_back({.key = key, .id = key, .place = 1, .fd = 5, .kind = WaitKind::socket});
    std::vector<Look> looks{{0s, snapshot}, {1s, snapshot}};
    EXPECT_EQ(find_jam(looks).has_value(), !has_unread);
  }
}

TEST(JamFinding, AllAtOnePlaceTimingOutIsNoProgressWhileMostWaitOn) {
  Snapshot before;
  for (const int line : {7, 9}) {
    Place place;
    place.stack =
        std::make_shared<const Stack>(Stack{{{"admit" + std::to_string(line), "app.cpp", line, "app"}}});
    before.places.push_back(std::make_shared<const Place>(place));
  }
  for (ActorKey key = 1; key <= 30; ++key) {
    before.threads.push_back({.key = key,
                              .id = key,
                              .resource = 64,
                              .place = key <= 10 ? 1U : 2U,
                              .kind = WaitKind::semaphore,
                              .timed = true});
  }
  for (const auto& [gone, verdict] : {std::pair(10, Verdict::stuck), {25, Verdict::contended}}) {
    Snapshot after = before;
    after.threads.erase(after.threads.begin(), after.threads.begin() + gone);
    std::vector<Look> looks{{0s, before}, {1s, after}};
    EXPECT_EQ(find_jam(looks).value().verdict, verdict) << gone;
  }
}

TEST(CpuUsage, AQueueForACpuIsThrottlingOnlyIfNoneIsIdle) {
  Usage usage{.span = 1s, .cpus = 2, .threads = {200ms, 600ms}, .process_cpu = 200ms, .idle_cpu = 800ms};
  EXPECT_FALSE(usage.is_throttled());
  usage.idle_cpu = 0ms;
  EXPECT_TRUE(usage.is_throttled());
}

TEST(CpuUsage, OverloadGetsMoreCarriersOnlyIfACpuIsIdleAndNoQuotaIsReached) {
  const auto sentence_for = [](Nanos idle, std::optional<double> quota) {
    Dump dump;
    Evidence evidence;
    evidence.usage = {.span = 1s, .cpus = 4, .idle_cpu = idle, .quota = quota};
    return conclude_saturated(dump, evidence);
  };
  EXPECT_THAT(sentence_for(1s, {}), testing::HasSubstr("so add carriers"));
  EXPECT_THAT(sentence_for(100ms, {}), testing::HasSubstr("no CPU is free"));
  EXPECT_THAT(sentence_for(1s, 2), testing::HasSubstr("no CPU is free"));
}

TEST(CpuUsage, CarriersThatOnlyQueueBehindEachOtherHaveTheirCpus) {
  EXPECT_FALSE(
      (Usage{.span = 1s, .cpus = 2, .carriers = {2s, 6s}, .threads = {2s, 6s}}.keeps_carriers_from_cpu()));
  EXPECT_TRUE((Usage{.span = 1s, .cpus = 2, .carriers = {200ms, 1800ms}, .threads = {200ms, 1800ms}}
                   .keeps_carriers_from_cpu()));
}

}  // namespace
}  // namespace pintrace
