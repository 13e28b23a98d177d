#include "analysis/gate/budget.hpp"

#include <gmock/gmock.h>

#include <fstream>

#include "formats/text/check_text.hpp"
#include "formats/text/junit.hpp"
#include "harness/child.hpp"
#include "samples.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr Budget kNone{.max_events = 0, .max_duration = {}};

Event pin_in(const std::string& function, std::chrono::nanoseconds duration) {
  Event event = plain_pin(1);
  event.duration = duration;
  event.stack = std::make_shared<const Stack>(
      Stack{{{"read", "", 0, "libc.so.6", 0, FrameOrigin::library},
             {function, "src/Pool.java", 31, "app"},
             {"serve<int, char>::{lambda#1}::operator()", "main.cpp", 9, "app"}}});
  return event;
}

Summary seen_all() {
  Summary summary;
  summary.processes = 1;
  summary.carriers = 1;
  summary.watched = {EventType::pinned};
  return summary;
}

CheckResult check(const Budget& budget, const std::vector<Event>& events, std::string_view allowed = "") {
  AllowList list;
  list.add_lines(allowed);
  BudgetTally tally(budget, list);
  for (const Event& event : events) tally.add(event);
  return tally.result(seen_all(), CommandResult{0});
}

TEST(Budget, TheCountIsOfFinalReports) {
  Event announced = pin_in("take", 1s);
  announced.ongoing = announced.provisional = true;
  Event never_ended = announced;
  never_ended.provisional = false;
  EXPECT_EQ(check(kNone, {}).outcome(), Outcome::passed);
  EXPECT_EQ(check(kNone, {announced, never_ended}).outcome(), Outcome::failed);
  const Budget one{.max_events = 1, .max_duration = {}};
  EXPECT_EQ(check(one, {announced, never_ended}).outcome(), Outcome::passed);
  EXPECT_EQ(check(one, {never_ended, pin_in("give", 30ms)}).offences.size(), 2);
}

TEST(Budget, OnlySitesWithATooLongEventOffend) {
  const Budget budget{.max_events = {}, .max_duration = 100ms};
  EXPECT_EQ(check(budget, {pin_in("take", 100ms), pin_in("take", 100ms)}).outcome(), Outcome::passed);
  const CheckResult result =
      check(budget, {pin_in("take", 90ms), pin_in("give", 50ms), pin_in("give", 101ms)});
  EXPECT_EQ(result.outcome(), Outcome::failed);
  ASSERT_EQ(result.offences.size(), 1);
  EXPECT_EQ(result.offences[0].site.frame.function, "give");
  EXPECT_EQ(result.offences[0].longest.duration, 101ms);
}

TEST(Budget, ALoweredThresholdAddsNothingToTheCount) {
  const CheckResult result = check({.max_events = 5, .max_duration = 5ms, .threshold = 20ms},
                                   {pin_in("take", 6ms), pin_in("take", 21ms)});
  EXPECT_EQ(result.counted, 1);
  EXPECT_EQ(result.too_long, 2);
}

TEST(Budget, BlindnessNeverPassesAndNeverHidesAFailure) {
  const std::vector<std::pair<BlindSpot, std::function<void(CheckResult&)>>> ways{
      {BlindSpot::lost, [](CheckResult& result) { result.summary.lost = 1; }},
      {BlindSpot::missed, [](CheckResult& result) { result.summary.missed = 1; }},
      {BlindSpot::skipped, [](CheckResult& result) { result.summary.skipped = 1; }},
      {BlindSpot::no_process, [](CheckResult& result) { result.summary.processes = 0; }},
      {BlindSpot::nothing_ran, [](CheckResult& result) { result.summary.carriers = 0; }},
      {BlindSpot::no_events_watched, [](CheckResult& result) { result.summary.watched.clear(); }},
      {BlindSpot::interrupted, [](CheckResult& result) { result.command = {std::nullopt, true}; }}};
  for (const auto& [spot, blind] : ways) {
    CheckResult clean = check(kNone, {});
    CheckResult pinned = check(kNone, {pin_in("take", 30ms)});
    blind(clean);
    blind(pinned);
    EXPECT_THAT(clean.blind_spots(), ElementsAre(spot));
    EXPECT_EQ(clean.outcome(), Outcome::blind);
    EXPECT_EQ(pinned.outcome(), Outcome::failed);
    clean.command = {2};
    EXPECT_EQ(clean.outcome(), Outcome::failed);
  }
}

TEST(AllowList, TakesLinesAsPeopleWriteOrPasteThem) {
  const auto allows = [](std::string_view text) {
    return check(kNone, {pin_in("com.db.Pool.take", 30ms)}, text).outcome() == Outcome::passed;
  };
  for (const char* text :
       {"com.db.Pool.take", "com.db.*", "POOL.TAKE", "Pool.java:31", "\ufeffcom.db\r\n",
        "# old\r\r  com.db\t# ticket 7\r", "  > com.db.Pool.take  Pool.java:31  <- holds Pool",
        "\tat app//com.db.Pool.take(Pool.java:31)", "com.db.Pool.take()",
        "com.db.Pool.take(Native Method)"}) {
    EXPECT_TRUE(allows(text)) << text;
  }
  for (const char* text : {"", " \n\n", "# com.db", "\xef\xbb\xbf#com.db", "other # com.db", "Pool.java:3",
                           "Pool.tak", "com.db.Pool.take  Pool.java:32", "com.db.Pool.take  main.cpp:9"}) {
    EXPECT_FALSE(allows(text)) << text;
  }
}

TEST(AllowList, AnyFrameAcceptsAnEventThatIsNoPin) {
  Event blocked = pin_in("com.db.Pool.take", 30ms);
  blocked.type = EventType::blocked;
  blocked.causes.clear();
  for (const char* text : {"{lambda#1}", "serve<...>::{lambda#1}", "read  in libc.so.6"})
    EXPECT_EQ(check(kNone, {blocked}, text).outcome(), Outcome::passed) << text;
}

TEST(AllowList, NamesTheLinesThatMatchedNothing) {
  const CheckResult result =
      check(kNone, {pin_in("take", 30ms), pin_in("take", 40ms)}, "take\ngone # why\nread\n");
  EXPECT_EQ(result.allowed, 2);
  EXPECT_THAT(result.unused_patterns, ElementsAre("gone"));
}

TEST(Junit, AnXmlParserReadsItWhateverTheNames) {
  const std::string odd = "a<b>&\"]]>\x1b[31m\n\xff\xef\xbf\xbf";
  Event event = pin_in(odd, 30ms);
  event.reason = event.thread.name = odd;
  CheckResult result = check(kNone, {event});
  result.summary.lost = 3;
  result.summary.target = odd;
  const Scratch scratch;
  FileOutput file(scratch / "junit.xml");
  write_junit(file, result);

  const auto query = [&](const std::string& path) {
    return run({"xmllint", "--xpath", path, scratch / "junit.xml"});
  };
  EXPECT_EQ(
      query(
          "concat(/*/@tests, count(//testcase), /*/@failures, count(//failure), /*/@errors, count(//error))"),
      "442211\n");
  EXPECT_THAT(query("string(//testcase[@classname='pintrace.pinned']/@name)"),
              HasSubstr(R"(a<b>&"]]>\x1b[31m\x0a\xff\uffff  Pool.java:31)"));
  EXPECT_THAT(query("string(//error/@message)"), HasSubstr("3 events were lost"));
}

}  // namespace
}  // namespace pintrace
