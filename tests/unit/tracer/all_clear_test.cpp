// No output reads as an all-clear unless everything was seen, and each names the JVMs that were.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "analysis/report/survey.hpp"
#include "commands/dump_command.hpp"
#include "commands/serve/metrics.hpp"
#include "formats/json/dump_json.hpp"
#include "formats/json/json_writer.hpp"
#include "formats/json/report_json.hpp"
#include "formats/page/report_page.hpp"
#include "formats/text/dump_text.hpp"
#include "formats/text/report_text.hpp"
#include "formats/text/text_writer.hpp"
#include "support/made_up_process.hpp"

namespace pintrace::all_clear {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Sentences = std::vector<std::string>;

const RuntimeBuild kBuild{"21.0.10+7", "G1", {"a.jar", "libb.so"}};
const json kBuildJson{{"version", "21.0.10+7"}, {"collector", "G1"}, {"agents", {"a.jar", "libb.so"}}};
constexpr const char* kBuildLine = "JDK 21.0.10+7, G1, agents: a.jar, libb.so";

struct Captured final : Output {
  void write(std::string_view bytes) override { text += bytes; }
  void flush() override {}
  std::string text;
};

Summary quiet(std::optional<std::uint64_t> carriers = 2) {
  Summary summary;
  summary.processes = 1;
  summary.carriers = carriers;
  summary.elapsed = 10s;
  summary.watched = {EventType::pinned};
  return summary;
}

Dump dump_of(Verdict verdict, std::uint32_t carriers) {
  Dump dump;
  dump.diagnosis.verdict = verdict;
  dump.diagnosis.carriers = carriers;
  dump.diagnosis.sentence = "No problem was found.";
  dump.threads = 15;
  dump.runnable = 0;
  if (verdict != Verdict::healthy) dump.findings = {{verdict, 0, dump.diagnosis.sentence}};
  return dump;
}

std::string text_of(const Dump& dump) { return describe_dump(dump, Style(false), DumpParts::usual); }

std::string json_of(const Dump& dump) {
  Captured output;
  write_dump_json(output, dump);
  return output.text;
}

std::string json_of(const Summary& summary) {
  Captured output;
  JsonWriter(output).finish(summary);
  return output.text;
}

// Of a recording for each summary, on a host of its own.
report::Report report_of(const std::vector<Summary>& summaries, const std::vector<Dump>& dumps = {}) {
  const Period period{WallTime(), WallTime(10s)};
  report::Survey survey({}, /*charts=*/true);
  for (std::size_t index = 0; index < summaries.size(); ++index) {
    survey.begin(std::to_string(index) + ".rec", "host-" + std::to_string(index), period);
    for (const Dump& dump : dumps) survey.diagnose(dump);
    survey.finish(summaries[index]);
    survey.end(period, {});
  }
  return {std::move(survey).findings(), {}, {}, {}};
}

json parsed(const report::Report& made) { return json::parse(json_report(made, 1)); }

TEST(UnknownVerdict, HasStatusThree) {
  EXPECT_EQ(exit_status_of(Verdict::healthy), ExitStatus::ok);
  EXPECT_EQ(exit_status_of(Verdict::saturated), ExitStatus::ok);
  EXPECT_EQ(exit_status_of(Verdict::unknown), ExitStatus::cannot_observe);
  EXPECT_EQ(exit_status_of(Verdict::starved), ExitStatus::found_problem);
  EXPECT_EQ(exit_status_of(Verdict::deadlocked), ExitStatus::found_problem);
}

TEST(UnknownVerdict, IsAWarningAndShowsNoCountThatWasNotRead) {
  made_up::Process unread;
  for (int count = 0; count < 15; ++count) unread.add_waiter({"work"}, WaitKind::running, 0);
  unread.snapshot.loads.clear();
  unread.snapshot.gaps = {"its scheduler"};
  const Dump blind = made_up::judge(unread);
  const Style colour(true);
  EXPECT_THAT(describe_dump(blind, colour, DumpParts::usual), HasSubstr(colour.warning("Verdict: unknown")));
  EXPECT_THAT(text_of(blind), HasSubstr(": carriers unknown, 15 threads\n"));
  const json object = json::parse(json_of(blind));
  EXPECT_EQ(object.at("verdict"), "unknown");
  EXPECT_FALSE(object.contains("carriers"));
  EXPECT_FALSE(object.contains("runnable"));

  EXPECT_THAT(text_of(dump_of(Verdict::unknown, 2)), HasSubstr("0 of 2 carriers held, 0 of 15 threads"));
  EXPECT_EQ(json::parse(json_of(dump_of(Verdict::healthy, 0))).at("carriers").at("total"), 0);
}

TEST(UnknownVerdict, OfAStallRulesOutNoDeadlockAndHidesNone) {
  made_up::Process unread;
  unread.start.follows_stall = true;
  const Dump stall = made_up::judge({unread.watch(0)});
  EXPECT_THAT(made_up::findings_of(stall), ElementsAre("starved", "unknown"));
  const json alone = parsed(report_of({quiet()}, {stall}));
  EXPECT_EQ(alone.at("verdict"), "starved");
  EXPECT_THAT(alone.at("headline"), StartsWith("Every carrier of "));
  EXPECT_THAT(alone.at("details").get<Sentences>(),
              ElementsAre(stall.diagnosis.sentence, HasSubstr("a deadlock is not ruled out")));
  EXPECT_EQ(alone.at("diagnoses").at(0).at("verdict"), "starved");

  std::vector dumps(report::Survey::kMostDiagnoses, stall);
  dumps.push_back(dump_of(Verdict::deadlocked, 2));
  EXPECT_EQ(parsed(report_of({quiet()}, dumps)).at("verdict"), "deadlocked");

  Metrics metrics;
  metrics.add(dumps.front().diagnosis);
  EXPECT_THAT(metrics.render(0s, {}), HasSubstr("pintrace_stalls_total{verdict=\"starved\"} 1\n"));
}

TEST(NoCarrier, IsNotHealthy) {
  const json idle = parsed(report_of({quiet(0)}));
  EXPECT_EQ(idle.at("verdict"), "unknown");
  EXPECT_THAT(idle.at("headline"), StartsWith("No virtual or green thread ran"));
  EXPECT_THAT(describe_summary(quiet(0)), HasSubstr("No virtual or green thread"));

  const json mixed = parsed(report_of({quiet(), quiet(0)}));
  EXPECT_EQ(mixed.at("verdict"), "unknown");
  EXPECT_THAT(mixed.at("warnings").get<Sentences>(), ElementsAre(StartsWith("1.rec: it saw no virtual")));

  EXPECT_EQ(parsed(report_of({quiet()})).at("verdict"), "healthy");
  EXPECT_EQ(parsed(report_of({quiet(std::nullopt)})).at("verdict"), "healthy") << "an older recording";
}

TEST(NoCarrier, DoesNotMeanThatNoThreadRanIfThereAreSignsOfOne) {
  for (const auto sign : {&Summary::missed, &Summary::skipped, &Summary::lost, &Summary::below_threshold}) {
    Summary summary = quiet(0);
    summary.*sign = 1;
    const json made = parsed(report_of({summary}));
    EXPECT_EQ(made.at("verdict"), "unknown");
    EXPECT_THAT(made.at("headline"), StartsWith("No carrier was watched"));
  }
}

TEST(Gaps, AreNeverCalledNothingLost) {
  EXPECT_THAT(describe_summary(quiet()), HasSubstr("nothing lost"));
  for (const auto& [name, gap] : {std::pair("missed", &Summary::missed), {"skipped", &Summary::skipped}}) {
    Summary summary = quiet();
    summary.*gap = 2;
    const report::Report made = report_of({summary});
    for (const std::string& text : {describe_summary(summary), text_report(made, 1, /*colour=*/false)}) {
      EXPECT_THAT(text, AllOf(HasSubstr("not everything was seen"), HasSubstr("2 processes"),
                              Not(HasSubstr("lost"))));
    }
    EXPECT_EQ(parsed(made).at("recordings").at(0).at(name), 2);
    EXPECT_EQ(json::parse(json_of(summary)).at(name), 2);
  }
}

TEST(Gaps, AreMetrics) {
  Status status;
  status.so_far.missed = 3;
  status.so_far.skipped = 4;
  Metrics metrics;
  metrics.update(status, 0s);
  EXPECT_THAT(metrics.render(0s, {}), AllOf(HasSubstr("\npintrace_processes_missed_total 3\n"),
                                            HasSubstr("\npintrace_programs_skipped_total 4\n")));
}

TEST(JvmBuild, IsUnderTheHeadingOfADump) {
  Dump dump = dump_of(Verdict::healthy, 2);
  EXPECT_THAT(text_of(dump), Not(HasSubstr("JDK")));
  EXPECT_FALSE(json::parse(json_of(dump)).contains("jvm"));
  dump.build = kBuild;
  EXPECT_THAT(text_of(dump), HasSubstr(std::string("runnable\n") + kBuildLine + "\n\n"));
  EXPECT_EQ(json::parse(json_of(dump)).at("jvm"), kBuildJson);
  EXPECT_EQ(describe_build({}), "JDK of unknown version, unknown collector, no agents");
}

TEST(JvmBuild, IsInTheSummaryAndInEveryReport) {
  Summary summary = quiet();
  summary.builds = {kBuild};
  const report::Report made = report_of({summary});
  for (const json& object :
       std::array<json, 2>{json::parse(json_of(summary)), parsed(made)["recordings"][0]}) {
    EXPECT_EQ(object.at("jvms"), json::array({kBuildJson}));
    EXPECT_EQ(object.at("carriers").at("total"), 2);
  }
  EXPECT_THAT(text_report(made, 1, /*colour=*/false), HasSubstr(std::string("\n  ") + kBuildLine + "\n"));
  EXPECT_THAT(html_report(made, 1), HasSubstr(std::string(kBuildLine) + ".\""));
  EXPECT_FALSE(json::parse(json_of(quiet(std::nullopt))).contains("carriers"));
}

TEST(JvmBuild, StaysText) {
  const std::string hostile = "\x1b[2J\nVerdict: \"</script><img src=x>\xff";
  Dump dump = dump_of(Verdict::starved, 2);
  dump.build = {hostile, hostile, {hostile}};
  Summary summary = quiet();
  summary.builds = {*dump.build};
  const report::Report made = report_of({summary});
  const auto is_inert =
      AllOf(HasSubstr("[2J"), Not(HasSubstr("\x1b")), Not(HasSubstr("2J\n")), Not(HasSubstr("\xff")));
  for (const std::string& text : {json_of(dump), json_of(summary), json_report(made, 1)}) {
    EXPECT_THAT(text, is_inert);
    EXPECT_TRUE(json::accept(text));
  }
  EXPECT_THAT(text_of(dump), is_inert);
  EXPECT_THAT(text_report(made, 1, /*colour=*/false), is_inert);
  EXPECT_THAT(html_report(made, 1), AllOf(is_inert, Not(HasSubstr("<img src=x"))));
}

}  // namespace
}  // namespace pintrace::all_clear
