// Makes pages, and has page_checks.js use each in headless Chromium.
#include "base/text.hpp"
#include "made_up.hpp"

namespace {

using namespace pintrace;

// Skips without the browser and its driver, except in CI, where that is a failure.
class ReportPage : public testing::Test {
 protected:
  void SetUp() override {
    if (std::filesystem::exists(NODE_MODULES "/playwright-core") &&
        Child({"sh", "-c", "command -v node && command -v chromium"}).finish() == 0) {
      return;
    }
    const char* how = "these tests need Node.js, Chromium and scripts/install-npm.sh; run scripts/test.sh";
    ASSERT_STRNE(std::getenv("CI"), "true") << how;
    GTEST_SKIP() << how;
  }

  void check(const std::string& name, const Words& arguments, const std::string& expected = "") {
    run(report_command(arguments + Words{"-f", "html", "-o", page}));
    const std::string script = SOURCE_DIR "/tests/e2e/report/page_checks.js";
    Child browser({"env", std::string("NODE_PATH=") + NODE_MODULES, "node", script, name, page, expected});
    EXPECT_EQ(browser.finish(), 0) << browser.err();
  }

  Scratch scratch;
  const std::string file = scratch / "app.rec";
  const std::string page = scratch / "page.html";
};

TEST_F(ReportPage, ZoomsAndSearches) {
  record(file, 10s,
         {{1s, 1s, "upload", 5, 1},
          {5s, 2s, "load_config", 31, 1, 2s},
          {4s, 5s, "query", 7, 0, 2s},
          {9500ms, 1us, "blink"}});
  check("incident", {file, "--baseline", record(scratch / "old.rec", 10s, {{1s, 1s, "fixed"}})});
}

TEST_F(ReportPage, SaysSoWhenNothingHappened) { check("empty", {record(file, 10s, {})}); }

TEST_F(ReportPage, ShowsNamesAsText) {
  check("hostile", {record_named(file, kHostileName), "--baseline", file}, printable(kHostileName));
}

TEST_F(ReportPage, StaysSmallWithAMillionEvents) {
  check("flood", {record_flood(file, 1'000'000)});
  EXPECT_LT(std::filesystem::file_size(page), 4'000'000);
}

}  // namespace
