// pintrace check, on real processes.
#include <fstream>

#include "harness/java.hpp"

namespace {

using Check = Tracing;
using JvmCheck = Jvms;

// Two threads pin once each, for 30 ms.
const Words kTwoPins{SCENARIOS, "many", "1"};
// On a busy machine, even a program that never pins can be blocked on a page fault.
const Words kOnlyPins{"--events", "pinned"};

// Returns all output, with the verdict last.
std::string expect_status(int status, const Words& options, const Words& command) {
  Child check(Words{PINTRACE, "check"} + options + Words{"--"} + command);
  EXPECT_EQ(check.finish(), status) << check.out() << check.err();
  return check.err() + check.out();
}

TEST_F(Check, APinFailsItWithTheSiteAndNoPinPasses) {
  const std::string text = expect_status(1, kOnlyPins, kTwoPins);
  EXPECT_THAT(text, testing::ContainsRegex("site  .*many_pins.*scenarios.cpp:[0-9]+\n   count  2 events"));
  EXPECT_THAT(text, testing::EndsWith("Check FAILED: 2 events against a budget of 0.\n"));
  EXPECT_THAT(expect_status(0, kOnlyPins, {SCENARIOS, "never"}), HasSubstr("Check passed"));
}

TEST_F(Check, TheBudgetCanBeRaised) {
  expect_status(1, kOnlyPins + Words{"--max-pins", "1"}, kTwoPins);
  expect_status(0, kOnlyPins + Words{"--max-pins", "2"}, kTwoPins);
  expect_status(0, {"--max-duration", "1h"}, kTwoPins);
  EXPECT_THAT(expect_status(1, kOnlyPins + Words{"--threshold", "1h", "--max-duration", "25ms"}, kTwoPins),
              HasSubstr("FAILED: 2 events longer than 25ms"));
}

TEST_F(Check, ShortPinsFailItUnlessABudgetOfTimeIsGiven) {
  const Words short_pins{SCENARIOS, "brief"};
  for (const Words& strict :
       {Words{}, Words{"--strict", "--threshold", "1h"}, Words{"--strict", "--max-duration", "1h"}})
    EXPECT_THAT(expect_status(1, kOnlyPins + strict, short_pins),
                HasSubstr("FAILED: 10 events against a budget of 0"));
  for (const Words& lenient :
       {Words{"--threshold", "1h"}, Words{"--max-duration", "1h"}, Words{"--no-strict", "--max-pins", "9"}})
    expect_status(0, kOnlyPins + lenient, short_pins);
}

TEST_F(Check, AnAllowListAcceptsKnownSites) {
  std::ofstream(scratch / "known") << "# the driver\r\nmany_pins  # until it is replaced\r\n";
  std::ofstream(scratch / "stale") << "long_gone\n";
  const Words stale{"--allow", scratch / "stale"};
  expect_status(1, kOnlyPins + stale, kTwoPins);
  EXPECT_THAT(expect_status(0, kOnlyPins + stale + Words{"--allow", scratch / "known"}, kTwoPins),
              testing::AllOf(HasSubstr("2 allowed"), HasSubstr("allow list: long_gone")));
}

TEST_F(Check, WrongUsageRunsNothing) {
  std::ofstream(scratch / "wide") << std::string("\xff\xfem\0a\0", 6);
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{"--allow", scratch / "none"}, "No such file"},
      {{"--allow", scratch / "."}, "Is a directory"},
      {{"--allow", scratch / "wide"}, "save it as UTF-8"},
      {{"--allow", "/dev/zero"}, "larger than 1MiB"},
      {{"--max-pins", "-1"}, "is not a count"},
      {{"--max-pins", "1.5"}, "is not a count"},
      {{"--strict", "--no-strict"}, "give only one"},
      {{"--loops", "--no-loops"}, "give only one"},
      {{"--strict", "--events", "busy"}, "add pinned to --events"},
      {{"--max-duration", "5"}, "needs a unit"}};
  for (const auto& [options, message] : mistakes)
    EXPECT_THAT(lines_of(expect_status(2, options, {"echo", "ran"})), ElementsAre(HasSubstr(message)));
}

TEST_F(Check, APinThatNeverEndsIsAnnouncedAndFails) {
  Child target({SCENARIOS, "stuck"});
  target.await_out("pinned");
  Child check({PINTRACE, "check", "-p", target.pid_text()});
  check.await_err("still going on");
  target.signal(SIGKILL);
  EXPECT_EQ(check.finish(), 1);
  EXPECT_THAT(check.out(), testing::AllOf(HasSubstr("stuck_here"), HasSubstr("1 never ended")));
}

TEST_F(Check, ARunningProcessPassesWhenTheTimeIsUp) {
  Child target(kTwoPins);
  target.await_out("ready");
  EXPECT_THAT(run({PINTRACE, "check", "-p", target.pid_text(), "-d", "50ms"}), HasSubstr("Check passed"));
}

TEST_F(Check, AFailingCommandFailsIt) {
  EXPECT_THAT(expect_status(1, kOnlyPins, {"sh", "-c", R"("$0" never; exit 42)", SCENARIOS}),
              testing::EndsWith("Check FAILED: the command ended with status 42.\n"));
  expect_status(1, {}, {"false"});
}

TEST_F(Check, NoTraceableProcessIsNoPass) {
  EXPECT_THAT(expect_status(3, {}, {"true"}), HasSubstr("no process could be traced"));
}

TEST_F(Check, LostEventsAreNoPass) {
  Child target({SCENARIOS, "many", "500"});
  target.await_out("ready");
  Child check({PINTRACE, "check", "--max-pins", "100000", "--threshold", "0", "--buffer-size", "4KiB", "-p",
               target.pid_text()});
  check.await_err("pintrace: tracing");
  check.signal(SIGSTOP);
  target.finish();
  check.signal(SIGCONT);
  EXPECT_EQ(check.finish(), 3);
  EXPECT_THAT(check.out(), HasSubstr("events were lost"));
}

TEST_F(Check, AnInterruptedBuildIsNoPass) {
  Child check(Words{PINTRACE, "check"} + kOnlyPins +
              Words{"--", "sh", "-c", R"("$0" never; echo waiting; cat)", SCENARIOS});
  check.await_out("waiting");
  check.signal(SIGTERM);
  await([&] { return check.has_ended(); });
  EXPECT_EQ(check.finish(), 3);
  EXPECT_THAT(check.out(), HasSubstr("stopped before the command had ended"));
}

TEST_F(Check, AClosedPipeDoesNotHideAFailure) {
  Child shell({"bash", "-c", R"("$0" check -- sh -c '"$0" many 1 >&2' "$1" | true; exit "${PIPESTATUS[0]}")",
               PINTRACE, SCENARIOS});
  EXPECT_EQ(shell.finish(), 1);
}

TEST_F(Check, AClosedPipeDoesNotHideWhatDoctorFound) {
  Child shell(
      {"bash", "-c", R"(trap '' PIPE; "$0" doctor -p 4194305 | true; exit "${PIPESTATUS[0]}")", PINTRACE});
  EXPECT_EQ(shell.finish(), 3);
}

TEST_F(Check, ItFollowsCtestAndWritesJunitAfterAClean) {
  const std::string report = scratch / "pins.xml";
  std::ofstream(scratch / "CTestTestfile.cmake")
      << "add_test(clean rm " << report << ")\nadd_test(pins " SCENARIOS " many 1)\n";
  expect_status(1, kOnlyPins + Words{"--junit", report}, {"ctest", "--test-dir", scratch / "."});
  EXPECT_THAT(run({"xmllint", "--xpath", "string(//testcase[@classname='pintrace.pinned']/failure)", report}),
              HasSubstr("many_pins"));
}

TEST_F(JvmCheck, ItFollowsForkedJvms) {
  for (const int version : {21, 25}) {
    Child check(Words{PINTRACE, "check", "--", "sh", "-c", R"("$@"; exit $?)", "sh"} + java(version, "Hang"));
    check.await_err("still going on");
    EXPECT_EQ(check.finish(), 1);
    EXPECT_THAT(check.out(),
                testing::ContainsRegex(
                    version == 21 ? "site  Hang.lambda.*Hang.java:[0-9]+.*Support.callBack pins here too"
                                  : "site  Support.callBack"));
  }
}

TEST_F(JvmCheck, AJvmInWhichNothingRanIsNoPassInJunitEither) {
  const std::string report = scratch / "pins.xml";
  EXPECT_THAT(expect_status(3, {"--junit", report}, {home_of(21) + "/bin/java", "-version"}),
              HasSubstr("INCONCLUSIVE: 0 events against a budget of 0, but nothing ran that it can check."));
  EXPECT_THAT(run({"xmllint", "--xpath", "string(//testcase[@name='everything was seen']/error)", report}),
              HasSubstr("no virtual thread, green thread or watched event loop ran"));
}

TEST_F(JvmCheck, OneBriefVirtualThreadIsEnoughToPass) {
  std::ofstream(scratch / "One.java") << "class One { public static void main(String[] a) throws Exception {"
                                         " Thread.startVirtualThread(() -> {}).join(); } }";
  run({home_of(21) + "/bin/javac", "-d", scratch / "", scratch / "One.java"});
  for (const int version : {21, 25})
    expect_status(0, {}, {home_of(version) + "/bin/java", "-cp", scratch / "", "One"});
}

// As when Maven itself runs on JDK 17, and its tests on a later one.
TEST_F(JvmCheck, AJdkWithoutVirtualThreadsIsNoBlindSpot) {
  const auto status_with = [](const Words& command) {
    // jdb ends with its input.
    const Words old{"sh", "-c", R"("$0" >/dev/null 2>&1 && "$@")", home_of(17) + "/bin/jdb"};
    Child check(Words{PINTRACE, "check"} + kOnlyPins + Words{"--"} + old + command);
    return check.finish();
  };
  EXPECT_EQ(status_with({SCENARIOS, "never"}), 0);
  EXPECT_EQ(status_with({"true"}), 3);
}

}  // namespace
