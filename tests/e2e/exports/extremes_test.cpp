// Made-up events, for what a real trace rarely has: hostile names, nothing at all, and more than fits.
#include <set>

#include "base/text.hpp"
#include "formats/exports/folded_writer.hpp"
#include "formats/exports/formats.hpp"
#include "formats/exports/jfr_writer.hpp"
#include "formats/exports/pprof_profile.hpp"
#include "readers.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;
using testing::Pair;

// It lasts 1 ms, and has the name wherever a traced process has a say.
Event event_named(const std::string& name, std::uint64_t id, EventType type = EventType::pinned) {
  Event event;
  event.type = type;
  event.id = id;
  event.start = 1s + 2ms * id;
  event.time = std::chrono::sys_days(std::chrono::year(2026) / 1 / 5) + event.start;
  event.duration = 1ms;
  event.pid = 42;
  event.process_name = event.reason = name;
  event.thread = {id + 1, name};
  event.os_thread = {43, name};
  event.previous_owner = event.notifier = event.thread;
  event.monitor = {name, ~std::uint64_t{0}, event.thread};
  event.stack = std::make_shared<Stack>(Stack{{{name, name, 7, name}, {name + ".f", "", 0, ""}}, true});
  return event;
}

const Words kHostile{"a;b",
                     "\"double\" 'single' \\",
                     "\\')+alert(1)+('",
                     "line\nbreak\r",
                     "\x1b[2J\x07",
                     "</script><script>alert(1)</script>]]>&",
                     "\xff\xc0\xaf\xed\xa0\x80\xe6\x97",
                     std::string("nul\0byte", 8),
                     "\u202e\u2028",
                     "ends in 7",
                     "# (a) -> b+c",
                     "[",
                     "\u65e5\u672c\U0001F9F5",
                     std::string(5000, 'x')};

class Extremes : public Readers {
 protected:
  std::string exported(Format format, const std::vector<Event>& events) {
    std::string path = file(std::string(kFormatNames.at(static_cast<std::size_t>(format))));
    FileOutput output(path);
    output.begin();
    const auto writer =
        make_writer({format, format == Format::perf_script ? std::optional(250us) : std::nullopt}, output);
    for (const Event& event : events) writer->write(event);
    writer->finish({});
    return path;
  }

  static std::vector<Event> hostile_events(EventType type = EventType::pinned) {
    std::vector<Event> events;
    for (const std::string& name : kHostile) events.push_back(event_named(name, events.size(), type));
    return events;
  }
};

TEST_F(Extremes, HostileNamesStayOneFrameEachInAFlameGraph) {
  std::vector<Event> events = hostile_events();
  events.push_back(event_named("", 99));
  const std::string path = exported(Format::folded, events);
  auto boxes = read_with_flamegraph(path);
  EXPECT_EQ(boxes["all"], 1000 * events.size());
  EXPECT_EQ(boxes["[stack cut]"], boxes["all"]);
  EXPECT_EQ(boxes["[pinned: a:b]"], 1000);
  EXPECT_EQ(boxes["[pinned: ends in 7]"], 1000);
  EXPECT_EQ(boxes["[pinned: line%x0abreak%x0d]"], 1000);
  EXPECT_EQ(boxes["[pinned: \u65e5\u672c\U0001F9F5]"], 1000);
  for (const std::string& line : lines_of(read_file(path)))
    EXPECT_EQ(std::ranges::count(line, ';'), 4) << line;
  EXPECT_THAT(read_file(path + ".svg"), Not(HasSubstr(R"(\\')"))) << "that would end a string in its script";
}

TEST_F(Extremes, HostileNamesAreTextInPprof) {
  Weights expected;
  for (const std::string& name : kHostile) {
    const std::string text = printable(name);
    expected[{"[stack cut]", text + ".f", text, "[pinned: " + text + "]"}] = 1'000'000;
  }
  EXPECT_EQ(read_with_pprof(exported(Format::pprof, hostile_events()), "time"), expected);
}

TEST_F(Extremes, HostileNamesAreTextInEveryTypeOfJfrEvent) {
  std::vector<Event> events;
  for (std::size_t type = 0; type < kEventTypeNames.size(); ++type)
    std::ranges::move(hostile_events(static_cast<EventType>(type)), std::back_inserter(events));
  const std::string path = exported(Format::jfr, events);
  for (const int version : {21, 25}) {
    std::map<std::string, std::multiset<std::string>> names;
    for (const json& event : read_with_jfr(version, path)) {
      const json& values = event["values"];
      names[event["type"]].insert(values["eventThread"]["javaName"]);
      EXPECT_EQ(values["stackTrace"]["frames"][0]["method"]["name"], values["eventThread"]["javaName"]);
      EXPECT_EQ(values["stackTrace"]["truncated"], true);
    }
    for (const std::string& name : kHostile) {
      EXPECT_EQ(names["jdk.VirtualThreadPinned"].count(printable(name)), 3)
          << "pinned, blocked and long_turn";
      for (const char* type : {"pintrace.VirtualThreadBusy", "jdk.JavaMonitorEnter", "jdk.JavaMonitorWait"})
        EXPECT_EQ(names[type].count(printable(name)), 1) << type;
    }
  }
}

TEST_F(Extremes, HostileNamesAreTextInSpeedscope) {
  const json read = read_with_speedscope({exported(Format::chrome_trace, hostile_events()),
                                          exported(Format::perf_script, hostile_events()),
                                          exported(Format::folded, hostile_events())});
  ASSERT_EQ(read[0].size(), kHostile.size());
  for (std::size_t index = 0; index < kHostile.size(); ++index) {
    EXPECT_THAT(read[0][index]["frames"][0].get<std::string>(),
                testing::StartsWith(printable(kHostile[index]) + ": "));
    EXPECT_EQ(read[0][index]["weight"], 1000);
  }
  for (const auto& [stacks, depth] : {std::pair(read[1], 4), {read[2], 5}}) {
    std::set<json> distinct;
    for (const json& stack : stacks) distinct.insert(stack["frames"]);
    EXPECT_EQ(distinct.size(), kHostile.size());
    EXPECT_THAT(distinct, testing::Each(testing::SizeIs(depth)));
  }
}

TEST_F(Extremes, ATraceWithoutEventsIsStillAFile) {
  EXPECT_THAT(read_with_pprof(exported(Format::pprof, {}), "time"), testing::IsEmpty());
  EXPECT_THAT(read_with_jfr(21, exported(Format::jfr, {})), testing::IsEmpty());
  // Perfetto takes a bare "[]" for no trace at all.
  EXPECT_THAT(read_file(exported(Format::chrome_trace, {})), testing::StartsWith(R"([{")"));
  EXPECT_EQ(json::parse(read_file(exported(Format::chrome_trace, {}))).at(0)["ph"], "M");
}

TEST_F(Extremes, AnEventWithoutAStackStillCounts) {
  Event event = event_named("bare", 0);
  event.stack = std::make_shared<Stack>();
  EXPECT_THAT(view_pinned_threads(21, exported(Format::jfr, {event})), ElementsAre(Pair("N/A", 1)));
  EXPECT_THAT(read_with_pprof(exported(Format::pprof, {event}), "events"),
              ElementsAre(Pair(Words{"[pinned: bare]"}, 1)));
  EXPECT_EQ(read_with_flamegraph(exported(Format::folded, {event}))["[pinned: bare]"], 1000);
}

TEST_F(Extremes, SlicesNeverOverlapOnATrack) {
  std::vector events{event_named("first", 0), event_named("overlaps", 1),
                     event_named("unmounted", 2, EventType::monitor_wait), event_named("last", 3)};
  events[1].start = events[0].start + 500us;
  std::string phases;
  for (const json& entry : json::parse(read_file(exported(Format::chrome_trace, events))))
    phases += entry["ph"];
  EXPECT_EQ(phases, "MMXbebeX");
}

TEST_F(Extremes, AJfrViewAddsUpASiteAcrossChunks) {
  const std::string long_reason(250, 'r');
  const std::size_t each = JfrWriter::kChunkBytes / long_reason.size();
  std::vector<Event> events;
  // The order of first use differs between the chunks.
  for (const char* name : {"one", "two", "one"}) {
    Event event = event_named(name, 0);
    event.reason = long_reason;
    events.insert(events.end(), each, event);
  }
  const std::string path = exported(Format::jfr, events);
  EXPECT_THAT(run({home_of(25) + "/bin/jfr", "summary", path}), HasSubstr("Chunks: 4"));
  for (const int version : {21, 25})
    EXPECT_THAT(view_pinned_threads(version, path),
                ElementsAre(Pair("one.one()", 2 * each), Pair("two.two()", each)));
}

TEST_F(Extremes, ALiveJfrFileIsReadableWithoutItsEnd) {
  FileOutput output(scratch / "live.jfr");
  JfrWriter writer(output);
  writer.write(event_named("one", 0));
  Status status;
  status.so_far.elapsed = JfrWriter::kLiveChunkTime;
  writer.update(status);
  EXPECT_THAT(view_pinned_threads(25, scratch / "live.jfr"), ElementsAre(Pair("one.one()", 1)));
}

TEST_F(Extremes, FoldedStacksAreWrittenEarlyRatherThanKept) {
  FileOutput output(scratch / "early");
  FoldedWriter writer(output);
  std::size_t count = 0;
  for (; std::filesystem::is_empty(scratch / "early"); ++count) {
    ASSERT_LT(count * 4000, FoldedWriter::kMostBytes);
    writer.write(event_named(std::string(1000, 'x') + std::to_string(count), count));
  }
  writer.write(event_named("last", count++));
  writer.finish({});
  EXPECT_THAT(lines_of(read_file(scratch / "early")),
              testing::AllOf(testing::SizeIs(count), testing::Each(testing::EndsWith("] 1000"))));
}

TEST_F(Extremes, AFullProfileKeepsItsTotalAndItsOldStacks) {
  PprofProfile profile(10'000);
  for (int round = 0; round < 2; ++round) {
    for (std::uint64_t id = 0; id < 500; ++id)
      profile.add(event_named("f" + std::to_string(id), id), Nanos(1000));
  }
  FileOutput output(scratch / "full");
  output.write(gzip(profile.encode({}, 1s, "")));
  output.flush();
  Weights counts = read_with_pprof(scratch / "full", "events");
  const auto further = counts.extract({"[further stacks]"});
  ASSERT_TRUE(further);
  EXPECT_THAT(counts, testing::AllOf(testing::SizeIs(testing::AllOf(testing::Gt(2), testing::Lt(50))),
                                     testing::Each(Pair(testing::SizeIs(4), 2))));
  EXPECT_EQ(further.mapped() + 2 * std::ssize(counts), 1000);
}

}  // namespace
}  // namespace pintrace
