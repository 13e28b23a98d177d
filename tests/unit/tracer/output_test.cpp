#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.hpp"
#include "formats/exports/chrome_trace_writer.hpp"
#include "formats/exports/folded_writer.hpp"
#include "formats/exports/perf_script_writer.hpp"
#include "formats/exports/pprof_profile.hpp"
#include "formats/json/json_writer.hpp"
#include "formats/text/dump_text.hpp"
#include "formats/text/text_writer.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

struct StringOutput final : Output {
  void write(std::string_view bytes) override { text += bytes; }
  void flush() override {}
  std::string text;
};

Event pin(Nanos start, Nanos duration, const std::string& function = "load_config") {
  Event event;
  event.id = static_cast<std::uint64_t>(start / 1ms);
  event.time = std::chrono::sys_days(std::chrono::year(2026) / 1 / 5) + 10h + 123'456us;
  event.start = start;
  event.duration = duration;
  event.split = {1ms, duration - 3ms, 2ms};
  event.pid = 42;
  event.thread = {7, "worker-7"};
  event.os_thread = {44, "carrier-0"};
  event.operation = Operation::sleep;
  event.causes = {Cause::native_frame};
  event.reason = "Slept when pinned";
  event.held_monitors = {{"Pool", 0x100, 1}};
  event.stack =
      std::make_shared<Stack>(Stack{{{"green::sleep_for", "", 0, "app", 0x10, FrameOrigin::runtime},
                                     {function, "src/app.cpp", 31, "app", 0x20, FrameOrigin::own},
                                     {"std::invoke", "", 0, "app", 0x30, FrameOrigin::library},
                                     {"green_thread_entry", "", 0, "app", 0x40, FrameOrigin::runtime}}});
  return event;
}

// With the same text wherever the traced process has a say.
Event pin_named(const std::string& text) {
  Event event = pin(1s, 30ms);
  event.thread.name = event.os_thread.name = event.reason = event.initializing = event.awaited_class = text;
  event.causes = {Cause::class_initializer};
  event.initializer = event.notifier = event.previous_owner = {1, text};
  event.monitor = event.lock = {text, 1, ThreadName{2, text}};
  event.held_monitors = {{text, 1, 0}, {text, 2, -1}};
  event.stack = std::make_shared<Stack>(Stack{{{"f" + text, text, 1, text}}});
  return event;
}

Summary summary_of(std::uint64_t events) {
  Summary summary;
  summary.events = events;
  summary.processes = 1;
  summary.threshold = 20ms;
  summary.elapsed = 3s;
  summary.target = "pid 42 (app)";
  summary.watched = {EventType::pinned};
  return summary;
}

template <class Writer, class... Options>
std::string written(const std::vector<Event>& events, Options... options) {
  StringOutput output;
  Writer writer(output, options...);
  for (const Event& event : events) writer.write(event);
  writer.finish(summary_of(events.size()));
  return output.text;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

rc::Gen<std::string> awkward_text() {
  const auto piece =
      rc::gen::oneOf(rc::gen::element<std::string>("\n", "\x1b[2J", "\"", "\\", ";", "(", ")", "->", "+", " ",
                                                   "#", "7", "\xc2\x9b", "\u202e"),
                     rc::gen::arbitrary<std::string>());
  return rc::gen::apply([](const auto&... pieces) { return (pieces + ...); }, piece, piece, piece);
}

TEST(Printable, EscapesWhatATerminalActsOnAndKeepsEveryScript) {
  EXPECT_EQ(printable("a\x1b[0m\n\x7f"), "a\\x1b[0m\\x0a\\x7f");
  EXPECT_EQ(printable("\xc2\x9b\u2028"), "\\u009b\\u2028");
  EXPECT_EQ(printable("\xff\xc0\xaf\xed\xa0\x80\xe6\x97"), "\\xff\\xc0\\xaf\\xed\\xa0\\x80\\xe6\\x97");
  EXPECT_EQ(printable("\u65e5\u672c \U0001F9F5 \u00e9"), "\u65e5\u672c \U0001F9F5 \u00e9");
}

TEST(JsonOutput, HasTheFieldsOfTheContract) {
  EXPECT_THAT(
      lines_of(written<JsonWriter>({pin(81s, 200ms)})),
      testing::ElementsAre(
          R"({"type":"pinned","id":81000,"time":"2026-01-05T10:00:00.123456Z","start_ns":81000000000,)"
          R"("duration_ns":200000000,"on_cpu_ns":1000000,"sleep_ns":197000000,"runqueue_ns":2000000,)"
          R"("ongoing":false,"pid":42,"runtime":"green","scheduler":"green",)"
          R"("thread":{"id":7,"name":"worker-7"},)"
          R"("carrier":{"tid":44,"name":"carrier-0"},"operation":"sleep","causes":["native_frame"],)"
          R"("reason":"Slept when pinned",)"
          R"("advice":"Wait outside the native frame, or call the foreign code inside green::blocking.",)"
          R"("held_monitors":[{"class":"Pool","address":"0x100","depth":1}],)"
          R"("blame":{"function":"load_config","file":"src/app.cpp","line":31,"module":"app","origin":"own"},)"
          R"("stack":[{"function":"green::sleep_for","module":"app","origin":"runtime"},)"
          R"({"function":"load_config","file":"src/app.cpp","line":31,"module":"app","origin":"own"},)"
          R"({"function":"std::invoke","module":"app","origin":"library"},)"
          R"({"function":"green_thread_entry","module":"app","origin":"runtime"}],)"
          R"("stack_truncated":false})",
          R"({"type":"summary","events":1,"below_threshold":0,"lost":0,"processes":1,"classes_unloaded":0})"));
}

TEST(EveryOutput, KeepsAwkwardTextAsText) {
  EXPECT_TRUE(rc::check([] {
    const std::vector events{pin_named(*rc::gen::nonEmpty(awkward_text()))};
    const auto json = lines_of(written<JsonWriter>(events));
    const auto text = lines_of(written<TextWriter>(events, Style(false)));
    const auto perf = lines_of(written<PerfScriptWriter>(events, std::nullopt));
    for (const auto& lines : {json, text}) {
      for (const std::string& line : lines) RC_ASSERT(printable(line) == line);
    }
    RC_ASSERT(json.size() == 2U && nlohmann::json::accept(json.front()));
    RC_ASSERT(text.size() == lines_of(written<TextWriter>({pin_named("plain")}, Style(false))).size());

    RC_ASSERT(perf.size() == 4U && perf.back().empty());
    RC_ASSERT(testing::Value(perf[0],
                             testing::MatchesRegex("[A-Za-z][^ ;]+ 42/44 1\\.030000: 30000000 pintrace: ")));
    for (const std::string& frame : {perf[1], perf[2]}) {
      RC_ASSERT(testing::Value(frame, testing::MatchesRegex("\t +[0-9a-f]+ [^(;+]+\\+0x0 \\([^ ()]+\\)")));
      RC_ASSERT(frame.find("->") == std::string::npos);
    }
  }));
}

TEST(TextOutput, LeadsWithDurationAndReasonAndMarksTheOwnFrame) {
  const auto lines = lines_of(written<TextWriter>({pin(1s, 200ms)}, Style(false)));
  EXPECT_EQ(lines.at(0), " 200.0ms  Slept when pinned");
  EXPECT_THAT(std::span(lines).subspan(4, 3),
              testing::ElementsAre("   stack    green::sleep_for",
                                   "          > load_config  app.cpp:31  <- holds Pool",
                                   "            ... 2 library frames"));
  EXPECT_THAT(written<TextWriter>({pin(1s, 200ms)}, Style(true)), HasSubstr("\x1b[1;36m> load_config"));
}

TEST(TextOutput, RanksSitesByTotalTimeAndCountsEachEventOnce) {
  Event announced = pin(3s, 1s, "rare");
  announced.ongoing = announced.provisional = true;
  const std::string text = written<TextWriter>(
      {pin(1s, 900ms, "common"), announced, pin(2s, 700ms, "common"), pin(3s, 1500ms, "rare")}, Style(false));
  EXPECT_THAT(text, testing::ContainsRegex("1.60s +2 +900.0ms  common .*1.50s +1 +1.50s  rare"));
  EXPECT_THAT(text, testing::ContainsRegex("still going on.*has now ended"));
}

TEST(TextOutput, WithNothingFoundSaysWhatWasWatched) {
  EXPECT_EQ(
      written<TextWriter>({}, Style(false)),
      "No pins of 20ms or more, nothing lost. Watched pid 42 (app) for 3.00s (1 process; pinned events).\n");
}

TEST(TextOutput, NamesTheBusyThresholdIfNothingElseWasWatched) {
  Summary summary = summary_of(0);
  summary.watched = {EventType::busy};
  summary.busy_threshold = 100ms;
  EXPECT_THAT(describe_summary(summary), testing::StartsWith("No events of 100ms or more"));
}

TEST(TextOutput, SaysHowManyThreadsADumpLeavesOut) {
  Group group;
  group.count = 3;
  group.stack = std::make_shared<Stack>();
  Dump dump;
  dump.groups.assign(9, group);
  dump.groups.back().idle = true;
  EXPECT_THAT(describe_dump(dump, Style(false), DumpParts::usual),
              HasSubstr("... 6 more in other groups, and 3 that wait for work;"));
}

TEST(Sites, AreBoundedWithoutLosingAnEvent) {
  SiteTable table;
  Event event = pin(1s, 5ms);
  for (std::size_t count = 0; count < SiteTable::kMostSites + 50; ++count) {
    event.reason = std::to_string(count);
    table.add(event);
  }
  EXPECT_EQ(table.by_harm().size(), SiteTable::kMostSites + 1);
  EXPECT_EQ(table.by_harm().front().count, 50);
}

TEST(Exports, NameAThreadWithoutANameAsTheTextDoes) {
  Event event = pin(1s, 30ms);
  event.thread.name.clear();
  EXPECT_THAT(written<ChromeTraceWriter>({event}), HasSubstr(R"("thread":"thread #7")"));
}

TEST(Exports, StopSumsAtTheLongestDuration) {
  const std::vector events(3, pin(0s, Nanos::max() / 2));
  EXPECT_THAT(written<FoldedWriter>(events), testing::EndsWith("] 9223372036854776\n"));
  PprofProfile profile(10'000);
  for (const Event& event : events) profile.add(event, event.duration);
  EXPECT_THAT(profile.encode({}, 1s, ""), HasSubstr("\x03\xff\xff\xff\xff\xff\xff\xff\xff\x7f"));
}

TEST(PerfScriptOutput, HasTheDurationAsPeriodAndTheReasonAsInnermostFrame) {
  EXPECT_THAT(written<PerfScriptWriter>({pin(81s, 200ms)}, std::nullopt),
              testing::StartsWith("carrier-0 42/44 81.200000: 200000000 pintrace: \n"
                                  "\t               0 [pinned: Slept when pinned]+0x0 (pintrace)\n"
                                  "\t              10 green::sleep_for+0x0 (app)\n"));
}

TEST(PerfScriptOutput, RepeatsOverlappingEventsInAscendingTime) {
  std::vector<std::string> samples;
  for (const std::string& line :
       lines_of(written<PerfScriptWriter>({pin(1015ms, 10ms), pin(1s, 35ms)}, 10ms))) {
    if (line.starts_with("carrier")) samples.push_back(line.substr(16, line.find(" pintrace") - 16));
  }
  EXPECT_THAT(samples, testing::ElementsAre("1.000000: 10000000", "1.010000: 10000000", "1.015000: 10000000",
                                            "1.020000: 10000000", "1.030000: 5000000"));
}

}  // namespace
}  // namespace pintrace
