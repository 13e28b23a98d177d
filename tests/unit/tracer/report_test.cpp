// The parts of a report that keep its memory bounded, and those that read what people type.
#include <gmock/gmock.h>

#include <random>

#include "analysis/report/survey.hpp"
#include "base/error.hpp"
#include "commands/report/moment.hpp"

namespace pintrace::report {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr WallTime kMidnight = std::chrono::sys_days(std::chrono::year(2026) / 1 / 5);

Event hold(Nanos start, Nanos duration, const std::vector<std::string>& functions = {"work"}) {
  Event event;
  event.time = kMidnight + start;
  event.duration = duration;
  event.pid = 42;
  event.os_thread = {44, "carrier-0"};
  Stack stack;
  for (const std::string& function : functions) stack.frames.emplace_back().function = function;
  event.stack = std::make_shared<Stack>(std::move(stack));
  return event;
}

TEST(Quantiles, AreNeverTooLowAndLessThanOnePercentTooHigh) {
  std::mt19937_64 random(1);
  for (const std::size_t count : {1UL, 2UL, 3UL, 100UL, 20'000UL}) {
    Quantiles quantiles;
    std::vector<std::int64_t> all(count);
    for (std::int64_t& value : all) {
      const std::uint64_t shift = 1 + random() % 63;
      value = static_cast<std::int64_t>(random() >> shift);
      quantiles.add(Nanos(value));
    }
    std::ranges::sort(all);
    for (unsigned percent = 1; percent <= 100; ++percent) {
      const std::int64_t exact = all[(count * percent + 99) / 100 - 1];
      const std::int64_t excess = quantiles.percentile(percent).count() - exact;
      ASSERT_GE(excess, 0) << count << " " << percent;
      ASSERT_LE(excess, exact / 128) << count << " " << percent;
    }
  }
}

TEST(NamePattern, FindsWholeWords) {
  const Frame frame{"com.shop.Cart$Line.upload_all", "src/Cart.java", 31, "", 0, FrameOrigin::own};
  for (const char* text : {"cart", " com.shop\r", "com.shop.", "Cart$Line.upload_all", "*load*", "com.*.up*",
                           "c*l", "Cart.java:31", "src/Cart.java", "*"})
    EXPECT_TRUE(NamePattern(text).found_in(frame)) << text;
  for (const char* text : {"", "upload", "load_all", "art", "Cart.java:3", "Line*shop", "all*all"})
    EXPECT_FALSE(NamePattern(text).found_in(frame)) << text;
}

TEST(NamePattern, FindsAFunctionAsItIsPrinted) {
  const Frame hidden{"shop::(anonymous namespace)::load", "", 0, "", 0, FrameOrigin::own};
  EXPECT_TRUE(NamePattern("shop::load").found_in(hidden));
  const Frame generic{"Pool<" + std::string(60, 'T') + ">::take", "", 0, "", 0, FrameOrigin::own};
  EXPECT_TRUE(NamePattern("Pool<...>::take").found_in(generic));
}

TEST(Blockers, KeepTheHeavyOneAmongCountlessOthers) {
  BlockerTable table;
  Event event = hold(0s, 1ms);
  for (int port = 0; port < 10'000; ++port) {
    const bool database = port >= 5000 && port % 2 == 0;
    event.waits_on = {
        ObjectKind::socket, database ? "tcp 10.0.0.7:5432" : "tcp 10.0.0.9:" + std::to_string(port), {}};
    table.add(event);
  }
  const std::vector<Blocker> blockers = table.by_total();
  EXPECT_EQ(blockers.size(), BlockerTable::kMost);
  EXPECT_EQ(blockers.front().name, "tcp 10.0.0.7:5432");
  EXPECT_EQ(blockers.front().total, 2500ms);
}

TEST(Blockers, FoldOnlyTheNumbersThatDiffer) {
  BlockerTable table;
  Event event = hold(0s, 1ms);
  for (const char* number : {"9", "10", "9"}) {
    event.waits_on = {ObjectKind::file, std::string("/v2/") + number + ".log", {}};
    event.waker = {{7, std::string("pool-1-thread-") + number}, {}};
    table.add(event);
  }
  ASSERT_EQ(table.by_total().size(), 1);
  EXPECT_EQ(table.by_total()[0].name, "/v2/*.log");
  EXPECT_EQ(table.by_total()[0].thread, "pool-1-thread-*");
}

Site site_at(const std::string& function, const std::string& file, int line, std::uint64_t count) {
  Site site;
  site.frame.function = function;
  site.frame.file = file;
  site.frame.line = line;
  site.count = count;
  site.total = count * 1s;
  return site;
}

TEST(Comparison, SurvivesWhatARebuildChanges) {
  const std::vector before{site_at("pay", "/ci/1/shop.cpp", 10, 50), site_at("pay", "/ci/1/shop.cpp", 12, 10),
                           site_at("Shop$1.lambda$pay$9", "Shop.java", 5, 9),
                           site_at("app+0x1f40", "", 0, 9)};
  const std::vector after{site_at("pay", "/ci/2/shop.cpp", 10, 10),
                          site_at("Shop$2.lambda$pay$10", "Shop.java", 8, 9),
                          site_at("app+0x2a00", "", 0, 9)};
  const std::vector<SiteChange> changes = compare_sites(before, 60s, after, 60s);
  ASSERT_EQ(changes.size(), 3);
  EXPECT_EQ(changes[0].trend, Trend::better);
  EXPECT_THAT(changes[0].before.lines, ElementsAre(10, 12));
  EXPECT_EQ(changes[1].trend, Trend::same);
  EXPECT_EQ(changes[2].trend, Trend::same);
}

TEST(Comparison, DoubtsThatARareSiteIsGoneAfterAShortRecording) {
  const std::vector before{site_at("pay", "", 0, 60)};
  EXPECT_TRUE(compare_sites(before, 1h, {}, 2min).at(0).few_events);
  EXPECT_FALSE(compare_sites(before, 1h, {}, 4min).at(0).few_events);
}

TEST(Moment, ReadsTimesAsPeopleTypeThem) {
  const Period overnight{kMidnight - 1h, kMidnight + 15h};
  const std::vector<std::pair<const char*, Nanos>> cases{
      {"2026-01-05T14:05:30.25Z", 14h + 5min + 30'250ms},
      {" 2026-01-05 14:05:30,25 utc\r", 14h + 5min + 30'250ms},
      {"2026-01-05 16:05:00 +0200", 14h + 5min},
      {"2026-1-5 9:05 UTC-05:00", 14h + 5min},
      {"2026-01-05z", 0h},
      {"14:05Z", 14h + 5min},
      {"23:30Z", -30min},
      {"22:00Z", -2h},
      {"16:00Z", 16h},
      {"90s", -1h + 90s},
      {"+1.5 M", -1h + 90s},
      {"10 minutes ago", 20h - 10min}};
  for (const auto& [text, expected] : cases)
    EXPECT_EQ(Moment(text, kMidnight + 20h).in(overnight)-kMidnight, expected) << text;
  for (const char* text :
       {"", "noon", "1405", "25:00", "2:05 pm", "05-01-2026", "2026-02-30", "26-01-05", "-5m", "1/5"})
    EXPECT_THROW(Moment(text, kMidnight), Error) << text;
}

TEST(Lanes, MergeCrowdsAndKeepLongAndLoneEventsExact) {
  constexpr int kCrowd = 400'000;
  Lanes lanes;
  lanes.add(hold(0s, 3us), 0, 1);
  lanes.add(hold(1s, 2s), 0, 2);
  Event event = hold(0s, 10us);
  for (int index = 0; index < kCrowd; ++index) {
    event.time = kMidnight + 3s + index * 20us;
    lanes.add(event, 0, 3);
  }
  const std::vector<Span> spans = std::move(lanes).sorted().at(0).spans;
  EXPECT_LE(spans.size(), Lanes::kMostSpans);
  EXPECT_GT(spans.size(), Lanes::kMostSpans / 4);
  EXPECT_EQ(spans[0].end - spans[0].start, 3us);
  EXPECT_EQ(spans[1].end - spans[1].start, 2s);
  Span sum;
  for (const Span& span : spans) {
    sum.held += span.held;
    sum.count += span.count;
  }
  EXPECT_EQ(sum.held, 3us + 2s + kCrowd * 10us);
  EXPECT_EQ(sum.count, kCrowd + 2);
}

TEST(FlameTree, JoinsALambdaOfSeveralJvms) {
  FlameTree tree;
  for (const char* lambda : {"Shop$$Lambda/0x00007f10.run", "Shop$$Lambda/0x00007e28.run"})
    tree.add(EventType::pinned, *hold(0s, 0s, {"pay", lambda}).stack, "Parked", 1, 1s);
  const std::vector<FlameNode> nodes = tree.summed();
  EXPECT_EQ(std::ranges::find(nodes, "pay", &FlameNode::name)->total, 2s);
}

TEST(Survey, StaysBoundedAndLosesNoTimeWhenEveryEventIsUnlikeTheRest) {
  constexpr std::uint32_t kEvents = 60'000;
  Survey survey({}, true);
  survey.begin("app.rec", "web-1", {});
  for (std::uint32_t index = 1; index <= kEvents; ++index) {
    Event event = index % 1000 == 0 ? hold(index * 1s, 1s, {"heavy", "main"})
                                    : hold(index * 1s, 1ms, {"f" + std::to_string(index), "main"});
    event.pid = event.os_thread.tid = index;
    survey.write(event);
  }
  const Findings findings = std::move(survey).findings();
  EXPECT_EQ(findings.sites.size(), SiteTable::kMostSites + 1);
  EXPECT_EQ(findings.processes.size(), Survey::kMostProcesses + 1);
  EXPECT_EQ(findings.lanes.size(), Lanes::kMostLanes + 1);
  EXPECT_LE(findings.flames.size(), FlameTree::kMostNodes);
  const Nanos total = 60s + (kEvents - 60) * 1ms;
  EXPECT_EQ(findings.held, total);
  EXPECT_EQ(findings.flames.front().total, total);
  EXPECT_EQ(findings.flames.front().count, kEvents);
  EXPECT_EQ(std::ranges::find(findings.flames, "heavy", &FlameNode::name)->total, 60s);
}

TEST(Survey, StopsSumsAtTheLongestDuration) {
  Survey survey({}, true);
  survey.begin("app.rec", "web-1", {});
  for (int count = 0; count < 3; ++count) survey.write(hold(0s, Nanos::max()));
  const Findings findings = std::move(survey).findings();
  EXPECT_EQ(findings.sites.at(0).site.total, Nanos::max());
  EXPECT_EQ(findings.flames.front().total, Nanos::max());
}

}  // namespace
}  // namespace pintrace::report
