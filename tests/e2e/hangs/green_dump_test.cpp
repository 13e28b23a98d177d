// Dumps of green programs that are already hung.
#include <array>
#include <sstream>

#include "dumping.hpp"

namespace {

using GreenDump = Tracing;
using testing::AllOf;
using testing::ContainsRegex;
using testing::UnorderedElementsAre;

TEST_F(GreenDump, AHolderThatHasNoCarrierIsADeadlockThroughTheCarriers) {
  Child target({INCIDENTS, "stranded"});
  json dump = expect_verdict(target, "deadlocked");
  EXPECT_EQ(dump["carriers"], json({{"total", 2}, {"held", 2}}));
  EXPECT_THAT(waits_in(dump), ElementsAre("victim-1 lock Appender holder", "victim-2 lock Appender holder",
                                          "holder carrier carrier -"));
  EXPECT_EQ(of_thread(dump["pins"], "victim-1")["held_monitors"][0]["class"], "Logger");
  EXPECT_THAT(functions_of(of_thread(dump["holders"], "holder")), Contains(HasSubstr("park_holding")));
  EXPECT_THAT(dump["diagnosis"], ContainsRegex("has no carrier; change .*log_synchronized "
                                               "\\(incidents.cpp:[0-9]+\\), which holds monitor Logger"));
}

TEST_F(GreenDump, AWrappedOsMutexNamesTheGreenHolderAndABareOneAccusesNobody) {
  Child wrapped({INCIDENTS, "os-mutex"});
  json dump = expect_verdict(wrapped, "deadlocked");
  EXPECT_THAT(waits_in(dump), Contains("victim-2 lock Registry holder"));
  EXPECT_EQ(dump["pins"][0]["type"], "blocked");
  EXPECT_THAT(dump["diagnosis"], ContainsRegex("change .*park_holding"));

  Child bare({INCIDENTS, "bare-mutex"});
  dump = expect_verdict(bare, "starved");
  EXPECT_EQ(dump["pins"][0]["waits_on"]["kind"], "os_mutex");
  EXPECT_THAT(dump["diagnosis"], HasSubstr("holder is unknown"));
}

TEST_F(GreenDump, AYieldStormIsSaturationWithItsRateAndItsFrame) {
  const CpuPriority priority;
  Child target({INCIDENTS, "yield-storm"});
  json dump = expect_verdict(target, "saturated");
  EXPECT_THAT(dump["pins"], testing::IsEmpty());
  EXPECT_EQ(dump["carriers"]["held"], 0);
  EXPECT_GT(dump["switches_per_second"], 0);
  // Threads that a carrier steals between the reads of two queues are counted twice, or not at all.
  EXPECT_NEAR(dump["runnable"], 48, 8);
  EXPECT_THAT(dump["diagnosis"],
              AllOf(HasSubstr("nothing pins"), ContainsRegex("keep yielding, so make .*return_connection")));
}

TEST_F(GreenDump, ANativePollHasItsPeerAndAReadItsPipe) {
  Child polling({INCIDENTS, "poll"});
  json pin = of_thread(expect_verdict(polling, "starved")["pins"], "reader-2");
  EXPECT_EQ(pin["reason"], "Blocked in poll");
  EXPECT_EQ(pin["waits_on"]["name"], "tcp 127.0.0.1:" + lines_of(polling.out()).at(0));
  EXPECT_EQ(pin["duration_is_lower_bound"], true);
  EXPECT_THAT(functions_of(pin), Contains(HasSubstr("read_with_timeout")));
  EXPECT_THAT(pin["kernel_stack"].dump(), HasSubstr("sys_poll"));

  Child reading({INCIDENTS, "pipe"});
  pin = expect_verdict(reading, "starved")["pins"][0];
  EXPECT_EQ(pin["waits_on"]["name"], std::filesystem::read_symlink("/proc/" + reading.pid_text() + "/fd/" +
                                                                   pin["waits_on"]["fd"].dump())
                                         .string());
}

// From all CPUs, by a hypervisor. The scheduler's clock leaves it out.
std::chrono::milliseconds stolen_time() {
  std::istringstream totals(read_file("/proc/stat").substr(sizeof "cpu"));
  std::array<std::int64_t, 8> hundredths{};
  for (std::int64_t& column : hundredths) totals >> column;
  return std::chrono::milliseconds(10 * hundredths.back());
}

TEST_F(GreenDump, ASleepFromBeforeTheAttachHasNearlyItsTrueAge) {
  const auto stolen_before = stolen_time();
  const auto start = std::chrono::steady_clock::now();
  Child target({INCIDENTS, "pipe"});
  const std::int64_t first = expect_verdict(target, "starved")["pins"][0]["start_ns"];
  const auto between = std::chrono::steady_clock::now();
  for (int count = 0; count < 2; ++count) dump_of(target);
  EXPECT_GT(first, start.time_since_epoch().count());
  const std::int64_t last = dump_of(target)["pins"][0]["start_ns"];
  EXPECT_LT(last, (between + stolen_time() - stolen_before).time_since_epoch().count());
}

TEST_F(GreenDump, ThreadsThatComputeStarveTheRest) {
  const CpuPriority priority;
  Child target({INCIDENTS, "spin"});
  json dump = expect_verdict(target, "starved");
  EXPECT_EQ(dump["pins"][1]["type"], "busy");
  EXPECT_THAT(functions_of(dump["pins"][1]), Contains(HasSubstr("crunch")));
  EXPECT_THAT(waits_in(dump), ElementsAre("spinner carrier carrier -"));
}

TEST_F(GreenDump, CyclesOfMonitorsAndOfClassesAreDeadlocks) {
  Child monitors({INCIDENTS, "monitors"});
  json dump = expect_verdict(monitors, "deadlocked");
  EXPECT_EQ(dump["carriers"]["held"], 0);
  EXPECT_THAT(waits_in(dump),
              UnorderedElementsAre("debit monitor Ledger credit", "credit monitor Accounts debit"));
  EXPECT_EQ(of_thread(dump["holders"], "debit")["held_monitors"][0]["class"], "Accounts");
  EXPECT_THAT(dump["diagnosis"], ContainsRegex("change .*transfer"));

  Child classes({INCIDENTS, "classes"});
  EXPECT_THAT(waits_in(expect_verdict(classes, "deadlocked")),
              UnorderedElementsAre("left class Right right", "right class Left left"));
}

TEST_F(GreenDump, VictimsOfASleepingHolderFoldIntoOneRow) {
  Child target({INCIDENTS, "sleeper", "1000"});
  json dump = expect_verdict(target, "starved");
  EXPECT_EQ(dump["waits"].size(), 1002);
  EXPECT_THAT(dump["diagnosis"],
              ContainsRegex("held by refresher #[0-9]+, which is unmounted; change .*refresh_slowly"));
  Child text(dump_command(target.pid_text(), {}));
  EXPECT_EQ(text.finish(), 1);
  EXPECT_THAT(text.out(),
              AllOf(HasSubstr("1000  wait for monitor Accounts"), HasSubstr("1  is outside the runtime"),
                    HasSubstr("also  native-"), HasSubstr("Verdict: starved")));
  EXPECT_LT(lines_of(text.out()).size(), 40);
}

TEST_F(GreenDump, AHealthyProcessIsToldWhatWasChecked) {
  Child target({INCIDENTS, "idle"});
  json dump = expect_verdict(target, "healthy");
  EXPECT_EQ(dump["free_carriers"].size(), 2);
  EXPECT_THAT(dump["diagnosis"],
              AllOf(HasSubstr("Not pinning: 0 of 2 carriers held"), HasSubstr("checked pins")));
}

TEST_F(GreenDump, ABusyHealthyProcessIsNeverCalledDeadlocked) {
  expect_never_deadlocked({INCIDENTS, "healthy"}, 15);
}

using Soak = Jvms;

TEST_F(Soak, AThousandDumpsUnderLoadFindNoDeadlock) { expect_never_deadlocked({INCIDENTS, "healthy"}, 1000); }

TEST_F(Soak, NorDoTheyOnJvms) {
  for (const int version : {21, 25})
    expect_never_deadlocked(java(version, "Incidents") + Words{"healthy"}, 150);
}

}  // namespace
