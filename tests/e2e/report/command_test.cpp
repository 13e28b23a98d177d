// `pintrace report` as text and as JSON, on made-up recordings.
#include <fstream>

#include "base/text.hpp"
#include "made_up.hpp"

namespace {

using namespace pintrace;
using recording::Recorder;
using testing::IsEmpty;
using testing::StartsWith;

Words column(const json& rows, const std::string& field) {
  Words values;
  for (const json& row : rows) values.push_back(row.at(field));
  return values;
}

std::int64_t ns(Nanos time) { return time.count(); }

class ReportCommand : public testing::Test {
 protected:
  Words sites(const Words& arguments) { return column(json_report(arguments).at("sites"), "function"); }

  json report_of(const Summary& summary, const std::vector<Hold>& holds = {}) {
    return json_report({record(file, summary, [&](Recorder& recorder) {
      for (const Hold& hold : holds) recorder.add(event_of(hold));
    })});
  }

  static void expect_refusal(const Words& arguments, int status, const std::string& cause) {
    Child report(report_command(arguments));
    EXPECT_EQ(report.finish(), status) << cause;
    EXPECT_THAT(lines_of(report.err()), ElementsAre(HasSubstr(cause)));
    EXPECT_EQ(report.out(), "");
  }

  Scratch scratch;
  const std::string file = scratch / "app.rec";
  const std::string other = scratch / "other.rec";
};

TEST_F(ReportCommand, RanksByTheTimeWithNoCarrierLeftAndThenByTotal) {
  record(file, 10s,
         {{0s, 1s, "short_and_alone"},
          {1s, 3s, "long_and_alone"},
          {5s, 50ms, "last", 7, 1, 40ms},
          {5s, 2s, "first", 8, 0, 40ms}});
  const json report = json_report({file});
  EXPECT_THAT(column(report["sites"], "function"),
              ElementsAre("first", "last", "long_and_alone", "short_and_alone"));
  EXPECT_EQ(report["verdict"], "starved");
  EXPECT_EQ(report["all_held_ns"], ns(40ms)) << "two sites share that stretch";
  EXPECT_EQ(report["headline"],
            "Every carrier of pid 42 (shop) was held for at least 40.0ms of 10.00s (<1%).");
  EXPECT_EQ(json_report({file, "--frame", "last"})["all_held_ns"], ns(40ms));
  EXPECT_THAT(sites({file, "--top", "1"}), ElementsAre("first"));
}

TEST_F(ReportCommand, GivesASitesFiguresItsBlockerItsAdviceAndItsLongestEvent) {
  record(file, summary_of(200s), [](Recorder& recorder) {
    for (int step = 1; step <= 100; ++step) {
      Event event = event_of({step * 1s, step * 5ms});
      event.monitor = {"Cache", 0x10,
                       ThreadName{9, step == 100 ? "janitor" : "loader-" + std::to_string(step)}};
      event.provisional = event.ongoing = true;
      recorder.add(event);
      event.provisional = event.ongoing = false;
      recorder.add(event);
    }
  });
  const json site = json_report({file})["sites"].at(0);
  EXPECT_EQ(site["count"], 100);
  EXPECT_EQ(site["total_ns"], ns(25'250ms));
  EXPECT_NEAR(site["median_ns"], 250e6, 2.5e6);
  EXPECT_NEAR(site["p99_ns"], 495e6, 4.9e6);
  EXPECT_EQ(site["longest_ns"], ns(500ms));
  EXPECT_EQ(
      site["blockers"][0],
      (json{{"kind", "monitor"}, {"name", "Cache"}, {"holder", "loader-*"}, {"total_ns", ns(24'750ms)}}));
  EXPECT_EQ(site["example"]["monitor"]["owner"]["name"], "janitor");

  const std::string text = run(report_command({file}));
  EXPECT_THAT(
      text,
      HasSubstr("  1        -   25.25s      100  250.0ms  495.0ms  500.0ms  load_config  app.cpp:31\n"));
  EXPECT_THAT(text, HasSubstr(" blocker  monitor Cache, held by loader-*: 98% of the time\n"));
  EXPECT_THAT(text, HasSubstr("  advice  Wait outside the native frame"));
  EXPECT_THAT(text, HasSubstr("> load_config  app.cpp:31\n            serve  server.cpp:9\n"));
}

TEST_F(ReportCommand, Filters) {
  record(file, summary_of(600s), [](Recorder& recorder) {
    recorder.add(event_of({10s, 4s, "Cart::load", 3}));
    recorder.add(event_of({59s, 3s, "upload", 31}));
    Event event = event_of({300s, 2s, "count_stock", 50, 0, 0s, 43});
    event.type = EventType::blocked;
    event.operation = Operation::page_fault;
    recorder.add(event);
  });
  const std::vector<std::pair<Words, Words>> cases{
      {{"-p", "43"}, {"count_stock"}},
      {{"--process", "SHOP"}, {"Cart::load", "upload"}},
      {{"--process", "inventory-service"}, {"count_stock"}},
      {{"--since", "1m"}, {"upload", "count_stock"}},
      {{"--since", "10:01", "--until", "10:02"}, {"upload"}},
      {{"--until", "2100-01-05T11:00:30+01:00"}, {"Cart::load"}},
      {{"--since", "1h ago", "--until", "58s"}, {"Cart::load"}},
      {{"--operation", "Page-Fault, io"}, {"count_stock"}},
      {{"--events", "pinned"}, {"Cart::load", "upload"}},
      {{"--frame", "load"}, {"Cart::load"}},
      {{"--frame", "app.cpp:3", "--frame", "count_*"}, {"Cart::load", "count_stock"}},
      {{"--frame", "serve", "--operation", "sleep", "--since", "20s"}, {"upload"}}};
  for (const auto& [filter, expected] : cases) EXPECT_EQ(sites(Words{file} + filter), expected) << filter[1];

  const json narrowed = json_report({file, "--since", "1m", "--until", "2m"});
  EXPECT_EQ(narrowed["watched_ns"], ns(60s));
  EXPECT_EQ(narrowed["filtered_out"], 2);
  EXPECT_THAT(run(report_command({file, "--frame", "nothing"})),
              StartsWith(" verdict  UNKNOWN  No event matches the filters, which leave out 3 events.\n"
                         " filters  --frame nothing: 0 of 3 events\n"));
}

TEST_F(ReportCommand, AddsUpSeveralFiles) {
  record(file, 10s, {{1s, 1s, "load_config", 31, 0, 1s}, {3s, 1s, "upload"}});
  record(other, 20s, {{1s, 3s, "load_config", 31, 0, 0s, 43}});
  const json report = json_report({file, other});
  EXPECT_EQ(report["watched_ns"], ns(30s));
  EXPECT_THAT(report["headline"], HasSubstr("1.00s of 10.00s")) << "only one file watched that process";
  EXPECT_THAT(column(report["recordings"], "file"), ElementsAre(file, other));
  EXPECT_EQ(report["sites"][0]["total_ns"], ns(4s));
  EXPECT_THAT(column(report["sites"][0]["processes"], "name"), ElementsAre("inventory-servi", "shop"));
  EXPECT_THAT(report["warnings"].get<Words>(), ElementsAre(HasSubstr("events may count twice")));
}

TEST_F(ReportCommand, CallsNothingHealthyThatItDidNotSee) {
  Summary summary = summary_of(10s);
  summary.below_threshold = 7;
  const json healthy = report_of(summary);
  EXPECT_EQ(healthy["verdict"], "healthy");
  EXPECT_EQ(healthy["headline"],
            "In 10.00s, no thread was pinned for 20ms or busy for 100ms, and nothing was lost.");
  EXPECT_THAT(healthy["details"].get<Words>(), ElementsAre(StartsWith("7 events were under the threshold")));
  EXPECT_THAT(healthy["warnings"], IsEmpty());

  for (const auto gap : {&Summary::lost, &Summary::skipped, &Summary::missed, &Summary::processes}) {
    Summary blind = summary;
    blind.*gap ^= 1U;
    const json report = report_of(blind);
    EXPECT_EQ(report["verdict"], "unknown");
    EXPECT_EQ(report["warnings"].size(), 1);
  }
  summary.watched = {EventType::monitor_wait};
  EXPECT_EQ(report_of(summary)["verdict"], "unknown");
}

TEST_F(ReportCommand, SaysWhenCarriersWereSaturated) {
  Summary summary = summary_of(10s);
  summary.saturated = 8s;
  const json report = report_of(summary);
  EXPECT_EQ(report["verdict"], "saturated");
  EXPECT_THAT(report["headline"], StartsWith("Carriers were saturated for 8.00s of 10.00s (80%)"));
  EXPECT_EQ(report_of(summary, {{1s, 30ms}})["verdict"], "saturated") << "one pin does not explain it";
  summary.saturated = 1s;
  const json pinning = report_of(summary, {{1s, 5s}});
  EXPECT_EQ(pinning["verdict"], "held");
  EXPECT_THAT(pinning["details"].get<Words>(), Contains(HasSubstr("saturated for 1.00s")));
}

TEST_F(ReportCommand, TheWorstDiagnosisIsTheVerdict) {
  record(file, summary_of(60s), [](Recorder& recorder) {
    for (int second = 0; second < 20; ++second) recorder.add(dump_of(Verdict::starved, second * 1s, "Slow."));
    recorder.add(dump_of(Verdict::deadlocked, 30s, "Change app.cpp:31."));
    Event stuck = event_of({29s, 31s});
    stuck.ongoing = true;
    recorder.add(stuck);
  });
  const std::string text = run(report_command({file}));
  EXPECT_THAT(text, StartsWith(" verdict  DEADLOCKED  2 of 2 carriers of pid 42 (shop) were held at "
                               "2100-01-05 10:00:30 +0000.\n          Change app.cpp:31.\n"));
  EXPECT_THAT(text, HasSubstr("21 times"));
  EXPECT_THAT(text, HasSubstr("[1 never ended]"));
  EXPECT_EQ(json_report({file, "--until", "25s"})["verdict"], "starved");
}

TEST_F(ReportCommand, AStallThatEndedBeforeItsDiagnosisIsStillAStall) {
  for (const bool is_saturated : {false, true}) {
    const Dump dump = late_dump(30s, is_saturated);
    const json report =
        json_report({record(file, summary_of(60s), [&](Recorder& recorder) { recorder.add(dump); })});
    EXPECT_EQ(report["verdict"], "starved");
    EXPECT_THAT(report["headline"],
                StartsWith("Every carrier of pid 42 (shop) was held for a second or more"));
    const Words details = report["details"];
    ASSERT_EQ(details.size(), is_saturated ? 2 : 1) << report["details"];
    EXPECT_EQ(details.front(), dump.diagnosis.sentence);
    EXPECT_EQ(testing::Value(details.back(), HasSubstr("saturated")), is_saturated);
  }
}

TEST_F(ReportCommand, ShowsLossAndDamageInEveryFormatWhateverTheFilters) {
  Summary lossy = summary_of(10s);
  lossy.lost = 17;
  record(file, lossy, [](Recorder&) {});
  record_flood(other, 100'000);
  std::filesystem::resize_file(other, std::filesystem::file_size(other) - 9);
  const json cut = json_report({other});
  const std::string damage = cut["warnings"].at(0);
  EXPECT_TRUE(cut["recordings"][0]["damaged"]);
  EXPECT_GT(cut["events"], 0);
  for (const std::string format : {"text", "json", "html"}) {
    Child report(report_command({file, "--baseline", other, "-f", format, "--frame", "nothing"}));
    EXPECT_EQ(report.finish(), 0);
    for (const std::string& warning : {file + ": 17 events were LOST", damage}) {
      EXPECT_THAT(report.out(), HasSubstr(warning)) << format;
      EXPECT_THAT(format == "text" ? report.out() : report.err(), HasSubstr(warning)) << format;
    }
  }
}

TEST_F(ReportCommand, ComparesWithABaselineOfAnotherLengthWhoseLinesHaveMoved) {
  std::vector<Hold> before, after;
  for (int round = 0; round < 12; ++round) {
    const Nanos start = round * 10s;
    before.insert(before.end(),
                  {{start, 2s, "fixed", 10}, {start + 2s, 1s, "eased", 20}, {start + 3s, 100ms, "kept", 30}});
    if (round < 6) after.insert(after.end(), {{start, 100ms, "eased", 30}, {start + 1s, 100ms, "kept", 40}});
  }
  after.push_back({59s, 30ms, "fresh", 50});
  const Words arguments{record(file, 60s, after), "--baseline", record(other, 120s, before)};
  const json changes = json_report(arguments)["changes"];
  EXPECT_THAT(column(changes, "function"), ElementsAre("fixed", "eased", "fresh", "kept"));
  EXPECT_THAT(column(changes, "change"), ElementsAre("gone", "better", "new", "same"));
  const std::string text = run(report_command(arguments));
  EXPECT_THAT(text, HasSubstr("18.60s a minute before, 1.23s a minute now (-93%)"));
  EXPECT_THAT(text, HasSubstr("  better  eased  app.cpp:30 (was 20)\n"));
  EXPECT_THAT(text, HasSubstr("total/min 6.00s -> 600.0ms,  count/min 6 -> 6,  longest 1.00s -> 100.0ms\n"));
  EXPECT_THAT(text, HasSubstr("     new  fresh  app.cpp:50  [too few events to be sure]\n"));

  EXPECT_EQ(json_report(arguments + Words{"--until", "30s"})["baseline"]["watched_ns"], ns(30s));
  EXPECT_EQ(json_report(arguments + Words{"--until", "10:00:30"})["baseline"]["watched_ns"], ns(120s));
}

TEST_F(ReportCommand, HarmDecidesAComparison) {
  record(other, 10s, {{1s, 8s, "query", 7, 0, 100ms}});
  record(file, 10s, {{1s, 2s, "query", 7, 0, 2s}});
  const json report = json_report({file, "--baseline", other});
  EXPECT_EQ(report["change"], "worse");
  EXPECT_EQ(report["changes"].at(0)["change"], "worse");
  EXPECT_THAT(run(report_command({file, "--baseline", other})), HasSubstr("Worse than the baseline."));
  EXPECT_EQ(json_report({other, "--baseline", file})["change"], "better");
}

TEST_F(ReportCommand, TakesAllFilesAfterBaselineForOldOnesAndWarnsOfOtherSettings) {
  Summary finer = summary_of(10s);
  finer.threshold = 1ms;
  const std::string third = record(scratch / "third.rec", finer, [](Recorder&) {});
  const json report = json_report({record(file, 5s, {}), "--baseline", record(other, 10s, {}), third});
  EXPECT_THAT(column(report["recordings"], "file"), ElementsAre(file));
  EXPECT_THAT(column(report["baseline"]["recordings"], "file"), ElementsAre(other, third));
  EXPECT_THAT(report["warnings"].get<Words>(), Contains(HasSubstr("other thresholds")));
  EXPECT_THAT(column(json_report({"--baseline", other, file})["recordings"], "file"), ElementsAre(file));
}

TEST_F(ReportCommand, NamesDamageNeitherTextNorJson) {
  const Words arguments{record_named(file, kHostileName),
                        record_named(scratch / "\x1b[2J\xff", kHostileName),
                        "--baseline",
                        file,
                        "--frame",
                        "*",
                        "--frame",
                        "\x1b"};
  const Words plain{record_named(other, "plain"),
                    record_named(scratch / "plain", "plain"),
                    "--baseline",
                    other,
                    "--frame",
                    "*"};
  const Words lines = lines_of(run(report_command(arguments)));
  EXPECT_EQ(lines.size(), lines_of(run(report_command(plain))).size());
  for (const std::string& line : lines) EXPECT_EQ(printable(line), line);

  const Words objects = lines_of(run(report_command(arguments + Words{"-f", "json"})));
  ASSERT_EQ(objects.size(), 1);
  EXPECT_EQ(printable(objects[0]), objects[0]);
  EXPECT_THAT(json::parse(objects[0])["sites"][0]["function"],
              StartsWith(kHostileName.substr(0, kHostileName.size() - 2)));
}

TEST_F(ReportCommand, RefusesBadInputAndDestroysNothing) {
  record(file, 72h, {{1s, 1s}});
  const std::string recorded = read_file(file), page = scratch / "page.HTML";
  std::ofstream(page) << "earlier";
  expect_refusal({}, 2, "name a recording");
  expect_refusal({file, "-f", "pprof"}, 2, "not one of text, json, html");
  expect_refusal({file, "--top", "-1"}, 2, "--top: '-1' is not a count");
  expect_refusal({file, "--frame", " "}, 2, "--frame: the value is empty");
  expect_refusal({file, "--operation", "nap"}, 2, "'nap' is not one of park");
  expect_refusal({file, "--since", "01/05/2100"}, 2, "--since: '01/05/2100' is not a time");
  expect_refusal({file, "--since", "2m", "--until", "1m"}, 2, "is not before");
  expect_refusal({file, "--since", "12:00"}, 2, "on more than one day");
  expect_refusal({file, scratch / "./app.rec"}, 2, "given twice");
  expect_refusal({file, "-o", file}, 2, "overwrite");
  expect_refusal({file, "--baseline", other, "-o", page}, 3, other);
  expect_refusal({page}, 3, page);
  EXPECT_EQ(read_file(file), recorded);
  EXPECT_EQ(read_file(page), "earlier");
  run(report_command({file, "-o", page}));
  EXPECT_THAT(read_file(page), StartsWith("<!doctype html>"));
}

}  // namespace
