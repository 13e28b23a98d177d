// Makes pages, and has page_checks.js use each in a headless browser.
#include "base/text.hpp"
#include "hangs/dumping.hpp"
#include "made_up.hpp"

namespace {

using namespace pintrace;

class ReportPage : public Jvms, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(NODE_MODULES "/playwright-core") ||
        Child({"sh", "-c", "command -v node && command -v " + GetParam()}).finish() != 0)
      skip_test("this test needs Node.js, " + GetParam() +
                " and scripts/install-npm.sh; run scripts/test.sh");
  }

  void check(const std::string& name, const Words& arguments, const std::string& expected = "") {
    run(report_command(arguments + Words{"-f", "html", "-o", page}));
    const std::string script = SOURCE_DIR "/tests/e2e/report/page_checks.js";
    Child browser(
        {"env", std::string("NODE_PATH=") + NODE_MODULES, "node", script, GetParam(), name, page, expected});
    EXPECT_EQ(browser.finish(), 0) << browser.err();
  }

  const std::string file = scratch / "app.rec";
  const std::string page = scratch / "page.html";
};
INSTANTIATE_TEST_SUITE_P(In, ReportPage, testing::Values("chromium", "firefox-esr"),
                         [](const auto& one) { return one.param.substr(0, one.param.find('-')); });

TEST_P(ReportPage, ZoomsAndSearches) {
  record(file, 10s,
         {{1s, 1s, "upload", 5, 1},
          {5s, 2s, "load_config", 31, 1, 2s},
          {4s, 5s, "query", 7, 0, 2s},
          {9500ms, 1us, "blink"}});
  check("incident", {file, "--baseline", record(scratch / "old.rec", 10s, {{1s, 1s, "fixed"}})});
}

TEST_P(ReportPage, SelectsByPointerKeyAndLinkOnAnyScreen) {
  record(file, summary_of(10s), [](recording::Recorder& recorder) {
    recorder.add(
        event_of({.start = 1s, .duration = 1s, .function = "query", .line = 7, .caller = "nightly"}));
    recorder.add(event_of({2500ms, 1s, "query", 8}));
    recorder.add(event_of({5s, 2s, "load_config", 31, 1, 2s}));
    recorder.add(event_of({4s, 5s, "query", 7, 0, 2s}));
    Event open = event_of({9970ms, 30ms, "blink"});
    open.ongoing = true;
    recorder.add(open);
  });
  check("selection,link,keyboard,phoneAndPaper", {file});
}

TEST_P(ReportPage, FoldsTheGapBetweenRecordings) {
  const auto later = [](recording::Recorder& recorder) { recorder.add(event_of({5h + 2s, 5s})); };
  check("gap", {record(file, 10s, {{2s, 5s}}), record(scratch / "later.rec", summary_of(10s), later, 5h)});
}

TEST_P(ReportPage, ShowsADeadlockAsStepsAndNotAsGoneAfterAnUpgrade) {
  if (geteuid() != 0) skip_test("this test needs root");
  for (const int version : {21, 25}) {
    Child jvm(java(version, "Incidents") + Words{"monitors"});
    jvm.await_out("stuck");
    run(judging_command({"record"}) +
        Words{"-d", "1500ms", "-p", jvm.pid_text(), "-o", scratch / std::to_string(version)});
  }
  const Words arguments{scratch / "25", "--baseline", scratch / "21"};
  check("deadlock", arguments);
  const json report = json_report(arguments);
  EXPECT_EQ(report["change"], "same");
  EXPECT_EQ(report["changes"].at(0)["verdict"], "deadlocked");
  EXPECT_THAT(run(report_command(arguments)),
              testing::AllOf(HasSubstr("Still deadlocked."), Not(HasSubstr("gone"))));
}

TEST_P(ReportPage, SaysSoWhenNothingHappened) { check("empty", {record(file, 10s, {})}); }

TEST_P(ReportPage, ShowsNamesAsText) {
  check("hostile", {record_named(file, kHostileName), "--baseline", file}, printable(kHostileName));
}

TEST_P(ReportPage, StaysSmallWithAMillionEvents) {
  check("flood", {record_flood(file, 1'000'000)});
  EXPECT_LT(std::filesystem::file_size(page), 4'000'000);
}

}  // namespace
