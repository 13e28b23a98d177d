// A JVM's verdict is right whatever its release, its collector and its agents, or else it is `unknown`.
#include "hangs/dumping.hpp"
#include "harness/supported_jvms.hpp"

namespace {

void expect_the_deadlock(const json& dump) {
  EXPECT_EQ(dump["verdict"], "deadlocked") << dump["not_checked"];
  EXPECT_THAT(waits_in(dump), testing::UnorderedElementsAre("picker monitor Moving$Orders packer",
                                                            "packer monitor Moving$Stock picker"));
  EXPECT_THAT(dump["diagnosis"], HasSubstr("change Moving.takeBoth"));
  EXPECT_THAT(dump.dump(), Not(HasSubstr("(unreadable)")));
}

class MovingJvms : public Jvms {
 protected:
  Words moving(const std::string& version, const Words& flags, const Words& shape) {
    return java(version, "Moving", Words{"-Xmx128m", "-Djdk.virtualThreadScheduler.parallelism=4"} + flags) +
           shape;
  }

  void dump_deadlock(const std::string& version, const JavaCollector& collector, bool with_agent, int dumps,
                     const std::string& heap = "churn") {
    SCOPED_TRACE(version + " " + collector.name + (with_agent ? " with the agent" : ""));
    Child jvm(moving(version, collector.flags + (with_agent ? Words{agent(version)} : Words()),
                     {"deadlock", heap}));
    jvm.await_out("stuck");
    for (int count = 0; count < dumps; ++count) {
      const json dump = dump_of(jvm);
      expect_the_deadlock(dump);
      EXPECT_THAT(dump["jvm"]["version"], testing::StartsWith(version));
      EXPECT_EQ(dump["jvm"]["collector"], collector.name);
      EXPECT_EQ(dump["jvm"]["agents"], with_agent ? json({"agent.jar"}) : json::array());
    }
  }

  void soak(const std::string& version) {
    constexpr int kDumpsOfEach = 42;
    const auto releases = supported_jvms();
    int dumps = 0;
    for (const JavaCollector& collector :
         std::ranges::find(releases, version, &JavaRelease::version)->collectors) {
      for (const bool with_agent : {false, true}) {
        dump_deadlock(version, collector, with_agent, kDumpsOfEach);
        dumps += kDumpsOfEach;
      }
    }
    EXPECT_GE(dumps, 500);
  }
};

class EachRelease : public MovingJvms, public testing::WithParamInterface<JavaRelease> {};
INSTANTIATE_TEST_SUITE_P(Jdk, EachRelease, testing::ValuesIn(supported_jvms()), name_of_release);

TEST_P(EachRelease, ADeadlockIsNamedUnderAnAgentWhileObjectsMove) {
  dump_deadlock(GetParam().version, GetParam().collectors.front(), /*with_agent=*/true, 4);
}

TEST_P(EachRelease, EachKindOfCycleIsADeadlock) {
  for (const std::string shape : {"stranded", "classes", "locks"}) {
    Child jvm(java(GetParam().version, "Incidents") + Words{shape});
    const json dump = expect_verdict(jvm, "deadlocked");
    EXPECT_EQ(dump["not_checked"], json::array()) << shape;
    EXPECT_THAT(dump.dump(), Not(HasSubstr("(unreadable)")));
  }
}

TEST(SupportedJvms, TheManualListsWhatTheTestsRun) {
  Words expected;
  for (const JavaRelease& release : supported_jvms()) {
    std::string row = "| " + release.version + " | ";
    for (const JavaCollector& collector : release.collectors) row += collector.name + ", ";
    expected.push_back(row.substr(0, row.size() - 2) + " |");
  }
  Words rows = lines_of(read_file(SOURCE_DIR "/docs/jvm.md"));
  std::erase_if(rows, [](const std::string& line) {
    return !testing::Value(line, testing::MatchesRegex("\\| [0-9.]+ \\|.*"));
  });
  EXPECT_EQ(rows, expected);
}

TEST_F(MovingJvms, StackLocksPinAgainAndTheirCycleIsFound) {
  Child jvm(moving("25", {"-XX:LockingMode=1"}, {"deadlock"}));
  jvm.await_out("stuck");
  const json dump = dump_of(jvm);
  expect_the_deadlock(dump);
  EXPECT_EQ(dump["pins"].size(), 2);
  for (const json& pin : dump["pins"]) {
    EXPECT_EQ(pin["causes"], json({"monitor_held", "monitor_operation"}));
    EXPECT_THAT(pin["advice"], HasSubstr("take them in one order")) << "no flag mends a deadlock";
    EXPECT_THAT(pin["carrier"]["name"], testing::MatchesRegex("ForkJoinPool-1-worker-[0-9]+"));
  }
}

TEST_F(MovingJvms, FullCollectionsHideNoDeadlock) {
  dump_deadlock("21", {"G1", {"-XX:+UseG1GC"}}, /*with_agent=*/false, 4, "full");
  dump_deadlock("25", {"Serial", {"-XX:+UseSerialGC"}}, /*with_agent=*/false, 4, "full");
}

TEST_F(MovingJvms, ACrowdUnderFrequentCollectionsIsReadCompletely) {
  for (const Words& flags : {Words{"-XX:+UseSerialGC", "-Xmn16m"}, Words{"-XX:+UseZGC"}}) {
    Child jvm(moving("25", flags + Words{"-Xmx256m"}, {"crowd", "churn"}));
    json dump = expect_verdict_given_cpu(jvm, "stuck");
    EXPECT_THAT(dump["not_checked"], testing::IsEmpty());
    EXPECT_GE(dump["threads"], 20'000);
    EXPECT_EQ(dump["waits"].size(), 200);
    EXPECT_THAT(waits_in(dump), testing::Each(testing::MatchesRegex("guest-[0-9]+ lock ReentrantLock main")));
    EXPECT_THAT(dump["free_carriers"][0]["carrier"]["name"],
                testing::MatchesRegex("ForkJoinPool-1-worker-[0-9]+"));
  }
}

TEST_F(MovingJvms, ThreadsThatComeAndGoAreNeitherADeadlockNorUnknown) {
  expect_never_deadlocked(moving("25", {"-XX:+UseG1GC"}, {"bustle", "churn"}), 6);
}

TEST_F(MovingJvms, ThreadsThatTheJdkDoesNotListLeaveTheVerdictUnknown) {
  Child jvm(moving("25", {"-Djdk.trackAllThreads=false"}, {"deadlock"}));
  EXPECT_THAT(expect_verdict(jvm, "unknown")["diagnosis"], HasSubstr("jdk.trackAllThreads is false"));
}

// The kill lands in each of the dump's steps: it is sent once the tracer has that many descriptors or
// threads.
TEST_F(MovingJvms, ATargetThatIsKilledDuringTheDumpIsAnError) {
  int errors = 0;
  for (const auto& [folder, count] : {std::pair("fd", 5), {"fd", 30}, {"fd", 50}, {"task", 3}}) {
    Child jvm(moving("21", {}, {"deadlock"}));
    jvm.await_out("stuck");
    Child tracer(dump_command(jvm.pid_text(), {"--busy-threshold", "2s", "-f", "json"}));
    const std::string path = "/proc/" + tracer.pid_text() + "/" + folder;
    await([&, least = count] {
      std::error_code gone;
      long entries = 0;
      for (std::filesystem::directory_iterator at(path, gone), end; at != end; at.increment(gone)) ++entries;
      return entries >= least || tracer.has_ended();
    });
    jvm.signal(SIGKILL);
    if (tracer.finish() == 1) {
      expect_the_deadlock(json::parse(tracer.out()));
      continue;
    }
    ++errors;
    EXPECT_EQ(tracer.finish(), 3);
    EXPECT_THAT(tracer.err(), testing::ContainsRegex("exited during the dump|no such process"));
    EXPECT_EQ(tracer.out(), "");
  }
  EXPECT_GT(errors, 0);
}

TEST_F(MovingJvms, ARecordingNamesItsJvmAndWithoutCarriersIsUnknown) {
  const std::string recording = scratch / "idle.rec";
  Child jvm(moving("21", {"-XX:+UseSerialGC", agent("21") + "=secret"}, {"nothing"}));
  jvm.await_out("stuck");
  run(judging_command({"record"}) + Words{"-o", recording, "--duration", "300ms", "-p", jvm.pid_text()});
  EXPECT_EQ(json::parse(run({PINTRACE, "report", "-f", "json", recording}))["verdict"], "unknown");
  const std::string text = run({PINTRACE, "report", recording});
  EXPECT_THAT(text, testing::ContainsRegex("JDK 21\\.[0-9.]+[^\n]*, Serial, agents: agent\\.jar"));
  EXPECT_THAT(text, Not(HasSubstr("secret")));
  EXPECT_THAT(dump_of(jvm)["diagnosis"], HasSubstr("no scheduler has started"));
}

TEST_F(MovingJvms, TheUnmountedOwnerOfAMonitorIsNamedInAnEvent) {
  Words owners;
  for (json event :
       trace_until_stuck({"--events", "pinned,monitor_enter"}, java(25, "Incidents") + Words{"away"})
           .events) {
    if (event["monitor"]["class"] != "Incidents$Ledger" || event["type"] != "pinned") continue;
    owners.push_back(event["thread"].value("name", "") + (event["ongoing"] ? " waits for " : " waited for ") +
                     event["monitor"]["owner"].value("name", "nobody"));
  }
  EXPECT_THAT(owners, testing::IsSupersetOf(
                          {"first waited for hidden", "second waited for known", "third waits for lasting"}));
  EXPECT_THAT(owners, testing::Each(Not(testing::ContainsRegex("nobody|unreadable"))));
}

// Tracing is stopped while one JVM runs its first virtual thread, and while another starts and exits.
TEST_F(MovingJvms, SystemWideTracingCountsTheStartsThatItMisses) {
  const Words command = java(21, "First");
  Tracer tracer({"-a"});
  tracer.signal(SIGSTOP);
  Child late(command);
  Child gone(command);
  late.await_out("done");
  gone.finish();
  tracer.signal(SIGCONT);
  for (const Child* jvm : {&late, &gone}) tracer.await_err("attached too late to pid " + jvm->pid_text());
  EXPECT_GE(tracer.interrupt().summary["missed"], 2);
  EXPECT_THAT(tracer.err(), HasSubstr("not everything was seen"));
}

using Soak = MovingJvms;
TEST_F(Soak, EveryCollectorOf21KeepsItsDeadlock) { soak("21"); }
TEST_F(Soak, EveryCollectorOf25KeepsItsDeadlock) { soak("25"); }

}  // namespace
