// The harm that holds do, and the stack that stands for a run.
#include <gmock/gmock.h>

#include <set>

#include "analysis/events/pressure.hpp"
#include "analysis/events/sites.hpp"
#include "analysis/frames/hottest_stack.hpp"
#include "generating.hpp"

namespace pintrace::pressure_test {
namespace {

using namespace std::chrono_literals;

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

}  // namespace
}  // namespace pintrace::pressure_test
