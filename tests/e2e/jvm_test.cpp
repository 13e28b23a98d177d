// Unmodified JVMs.
#include <map>
#include <sstream>

#include "harness/java.hpp"
#include "harness/own_group.hpp"
#include "harness/supported_jvms.hpp"

namespace {

Words words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

// What the target printed after `label`, by the next word.
std::multimap<std::string, Words> printed(const std::string& output, const std::string& label) {
  std::multimap<std::string, Words> found;
  for (const std::string& line : lines_of(output)) {
    const Words words = words_of(line);
    if (words.size() > 1 && words[0] == label) found.emplace(words[1], Words(words.begin() + 2, words.end()));
  }
  return found;
}

class EachJvm : public Jvms, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(Jdk, EachJvm, testing::Values(21, 25), testing::PrintToStringParamName());

// Keeps the JVM alive until pintrace has finished. Returns the trace, and what the program printed.
std::pair<Trace, std::string> trace_java(const Words& options, const Words& command) {
  Tracer tracer(options + Words{"--"} + command);
  tracer.await_err("done");
  tracer.signal(SIGINT);
  await([&] { return tracer.has_ended(); });
  Trace trace = tracer.result();
  EXPECT_EQ(trace.summary["lost"], 0);
  return {std::move(trace), tracer.err()};
}

Words application_frames(const json& event) {
  Words frames;
  for (const std::string& function : functions_of(event)) {
    if (std::ranges::count(function, '.') == 1 && function.find("$$Lambda") == std::string::npos)
      frames.push_back(function);
  }
  return frames;
}

// The kernel does not read whose wait it is when one follows another like it.
TEST_P(EachJvm, ALongPinInABurstOfShortOnesNamesItsThread) {
  const auto [trace, output] = trace_java({"--events", "pinned,long_turn"}, java(GetParam(), "Bursts"));
  int long_pins = 0;
  for (const json& event : trace.events) {
    if (event["type"] != "pinned" || event["thread"]["name"] == "late") continue;
    ++long_pins;
    EXPECT_EQ(event["thread"]["name"], "punctual");
    EXPECT_THAT(output, HasSubstr("id " + event["thread"]["id"].dump() + "."));
    EXPECT_EQ(event["operation"], "park");
    EXPECT_THAT(application_frames(event), Contains("Bursts.play"));
  }
  EXPECT_GE(long_pins, 5);
}

// A row of the table in the manual, with its columns for one release.
struct Kind {
  std::string name, operation, ours, jfr;
};

std::vector<Kind> kinds_in_manual(int version) {
  std::vector<Kind> kinds;
  for (const std::string& line : lines_of(read_file(SOURCE_DIR "/docs/jvm.md"))) {
    Words cells;
    std::istringstream row(line);
    for (std::string cell; std::getline(row, cell, '|');) {
      std::erase_if(cell,
                    [](char character) { return character == '`' || character == '*' || character == ' '; });
      cells.push_back(cell);
    }
    const std::size_t first = version < 24 ? 4 : 6;
    if (cells.size() == 8 && line.starts_with("| `"))
      kinds.push_back({cells[1], cells[3], cells[first], cells[first + 1]});
  }
  return kinds;
}

void check_details(json event, const Kind& kind, int version) {
  const bool on_monitor = kind.operation.starts_with("monitor_");
  Words causes;
  if (kind.name.starts_with("jni") || kind.name.starts_with("upcall")) causes.emplace_back("native_frame");
  if (kind.name.starts_with("initializer")) causes.emplace_back("class_initializer");
  if (kind.name.starts_with("critical")) causes.emplace_back("critical_section");
  if (kind.name.starts_with("synchronized")) causes.emplace_back("monitor_held");
  if (on_monitor && version < 24) causes.emplace_back("monitor_operation");
  if (kind.operation == "class_init") causes.emplace_back("class_init_wait");
  EXPECT_EQ(event["operation"], kind.operation);
  EXPECT_EQ(event["causes"], kind.ours == "pinned" ? json(causes) : json());
  EXPECT_EQ(event["monitor"]["class"], on_monitor ? json("Kinds$Lock") : json());
  EXPECT_EQ(event["monitor"]["owner"]["name"], kind.operation == "monitor_enter" ? json("main") : json());
  EXPECT_EQ(event["held_monitors"].size(), kind.name.starts_with("synchronized") ? 1 : 0);
  EXPECT_THAT(event["carrier"]["name"], testing::MatchesRegex("ForkJoinPool-1-worker-[0-9]+"));
  EXPECT_TRUE(event.contains("advice"));
  EXPECT_EQ(event["stack_truncated"], false);
  EXPECT_EQ(event.value("advice", "").find("JDK 24 and later") != std::string::npos,
            version < 24 && causes.size() == 1 && causes[0].starts_with("monitor_"));
}

class EverySupportedJvm : public Jvms, public testing::WithParamInterface<JavaRelease> {};
INSTANTIATE_TEST_SUITE_P(Jdk, EverySupportedJvm, testing::ValuesIn(supported_jvms()), name_of_release);

TEST_P(EverySupportedJvm, TheTableInTheManualHolds) {
  const int release = std::stoi(GetParam().version);
  const auto [trace, output] = trace_java({}, java(GetParam().version, "Kinds"));
  const auto jfr = printed(output, "JFR");
  const std::vector<Kind> kinds = kinds_in_manual(release);
  ASSERT_EQ(kinds.size(), 17);
  std::map<std::string, std::vector<json>> ours;
  for (const json& event : trace.events) ours[event["thread"]["name"]].push_back(event);
  for (const Kind& kind : kinds) {
    const std::vector<json>& events = ours[kind.name];
    SCOPED_TRACE(kind.name + " " + json(events).dump());
    EXPECT_EQ(jfr.count(kind.name), kind.jfr == "seen" ? 1 : 0);
    ASSERT_EQ(events.size(), kind.ours == "nopin" ? 0 : 1);
    if (events.empty()) continue;
    EXPECT_EQ(events[0]["type"], kind.ours);
    check_details(events[0], kind, release);
    if (const auto theirs = jfr.find(kind.name); theirs != jfr.end()) {
      EXPECT_EQ(application_frames(events[0]), Words(theirs->second.begin() + 1, theirs->second.end()));
      EXPECT_LE(events[0]["duration_ns"], std::stoll(theirs->second[0]) + 1'000'000)
          << "the sleep is inside JFR's event";
    }
  }
  EXPECT_EQ(trace.of_thread("initializer-sleep")["reason"], "Slept when initializing Kinds$Sleepy");
  EXPECT_EQ(trace.of_thread("class-wait")["reason"],
            "Waited for initialization of klass Kinds$Awaited when pinned");
  EXPECT_EQ(trace.of_thread("class-wait")["initializer"]["name"], "initializer");
  EXPECT_EQ(trace.of_thread("file-read")["reason"], "Blocked in read");
  EXPECT_THAT(functions_of(trace.of_thread("native-call")),
              testing::IsSupersetOf({"usleep", "Java_Support_block"}));
}

void check_stack(const json& event, Words truth) {
  Words frames;
  for (const json& frame : event["stack"])
    frames.push_back(frame["function"].get<std::string>() + ":" + std::to_string(frame.value("line", 0)));
  ASSERT_THAT(frames, Contains("Support.block:0"));
  frames.erase(frames.begin(), std::next(std::ranges::find(frames, "Support.block:0")));
  constexpr std::size_t kMostShown = 1023;  // and Support.block
  EXPECT_EQ(event["stack_truncated"], truth.size() > kMostShown);
  truth.resize(std::min(truth.size(), kMostShown));
  EXPECT_EQ(frames, truth);
  Words takers;
  for (const json& held : event["held_monitors"])
    takers.push_back(held["class"].get<std::string>() + " " + functions_of(event).at(held["depth"]));
  EXPECT_THAT(takers,
              ElementsAre("Stacks$Constant Stacks.lockConstant", "Stacks$Argument Stacks.lockArgument"));
}

// Returns the names of the threads.
Words check_stacks(const Words& command) {
  SCOPED_TRACE(testing::PrintToString(command));
  const auto [trace, output] = trace_java({}, command);
  const auto truths = printed(output, "STACK");
  Words names;
  for (const json& event : trace.events) {
    if (event.value("syscall", "") != "clock_nanosleep") continue;
    names.push_back(event["thread"]["name"]);
    SCOPED_TRACE(names.back());
    const auto truth = truths.find(event["thread"]["id"].dump());
    if (truth != truths.end()) check_stack(event, truth->second);
    EXPECT_NE(truth, truths.end());
  }
  EXPECT_EQ(names.size(), 5);
  return names;
}

TEST_P(EverySupportedJvm, StacksEqualStackWalkersAndNamesMayBeInAnyScript) {
  const std::string log = scratch / "jvm.log";
  const Words flags =
      words_of("-Xbatch -XX:+UnlockDiagnosticVMOptions -XX:+TraceDeoptimization -XX:-DisplayVMOutput");
  EXPECT_THAT(check_stacks(java(GetParam().version, "Stacks",
                                flags + Words{"-XX:+LogVMOutput", "-XX:LogFile=" + log})),
              ElementsAre("cold \u00e9", "hot \u65e5\u672c \U0001F9F5", "hot again", "deoptimized", "deep"));
  // Mode 0 is a frame whose code was undone while it waited for a call to return.
  EXPECT_THAT(read_file(log), testing::ContainsRegex("mode=0\n[^\n]*\n[^\n]*Stacks\\.recurse"));
}

TEST_P(EachJvm, EveryCollectorAndObjectLayoutWorks) {
  const std::string newest =
      GetParam() == 21 ? "-XX:+UseZGC -XX:+ZGenerational" : "-XX:+UseG1GC -XX:+UseCompactObjectHeaders";
  for (const std::string& flags :
       Words{"-XX:+UseParallelGC -XX:-UseCompressedOops", "-XX:+UseSerialGC -XX:TieredStopAtLevel=1",
             "-XX:+UseShenandoahGC -XX:-UsePerfData", "-XX:+UseZGC", newest}) {
    check_stacks(java(GetParam(), "Stacks", words_of("-Xbatch " + flags)));
  }
}

TEST_P(EachJvm, AStrippedJvmInAnotherMountNamespaceWorks) {
  const std::string library = home_of(GetParam()) + "/lib/server/libjvm.so";
  run({"strip", "-o", scratch / "stripped.so", library});
  check_stacks(Words{"unshare", "--mount", "sh", "-c", R"(mount --bind "$0" "$1" && shift && exec "$@")",
                     scratch / "stripped.so", library} +
               java(GetParam(), "Stacks"));
}

// A sleep whose time has passed before the thread leaves its CPU is no sleep, and no event.
TEST_P(EachJvm, SleepsAreSeenOnceAndNamedRightlyWhileObjectsMove) {
  for (const bool as_on_old_kernels : {false, true}) {
    if (as_on_old_kernels) setenv("PINTRACE_COPY_EARLY", "1", 1);
    Child jvm(java(GetParam(), "Churn"));
    jvm.await_out("ready");
    Tracer tracer({"--threshold", "0", "--buffer-size", "32MiB", "-p", jvm.pid_text()});
    unsetenv("PINTRACE_COPY_EARLY");
    jvm.send_line();
    jvm.await_out("done");
    const Trace trace = tracer.interrupt();
    EXPECT_EQ(trace.summary["lost"], 0);
    int sleeps = 0;
    int faults = 0;
    int unreadable = 0;
    for (const json& event : trace.events) {
      if (event["ongoing"]) continue;  // a stall shows what is open
      faults += event["operation"] == "page_fault" ? 1 : 0;
      if (event.value("syscall", "") != "clock_nanosleep") continue;
      ++sleeps;
      ASSERT_THAT(functions_of(event), Contains("Java_Support_block")) << event;
      const json& name = event.at("thread").at("name");
      unreadable += name == "(unreadable)" ? 1 : 0;
      ASSERT_THAT(name, testing::AnyOf("vt-" + event["thread"]["id"].dump(), "(unreadable)"));
    }
    ASSERT_GE(sleeps, 1000) << "1,500 of the calls sleep for a millisecond";
    EXPECT_LE(unreadable, sleeps / 20) << "only a name that moves while it is read may be unreadable";
    // The oracle counts the calls with a voluntary switch, which is a sleep or else a page fault.
    const int switched = std::stoi(printed(jvm.out(), "SLEPT").begin()->first);
    EXPECT_LE(sleeps, switched);
    EXPECT_GE(sleeps + faults, switched);
  }
}

TEST_P(EachJvm, AHangFromBeforeTheAttachIsShownWithItsHolder) {
  Child jvm(java(GetParam(), "Hang"));
  jvm.await_out("pinned");
  Tracer tracer({"-p", jvm.pid_text()});
  tracer.await_out(R"("name":"victim")");
  tracer.await_out("CountDownLatch");
  jvm.send_line();
  jvm.await_out("done");
  const Trace trace = tracer.interrupt();
  EXPECT_EQ(trace.events.at(0)["ongoing"], true);
  EXPECT_EQ(trace.of_thread("holder")["duration_is_lower_bound"], true);
  EXPECT_EQ(trace.of_thread("holder")["held_monitors"][0]["class"], "Hang$Lock");
  EXPECT_EQ(trace.of_thread("victim")["monitor"]["owner"]["name"], "holder");
  EXPECT_GE(trace.of_thread("victim")["duration_ns"], 1'000'000'000);
}

TEST_P(EachJvm, ALaunchedJvmIsSeenFromItsFirstVirtualThread) {
  // A JVM cannot be held as it starts, so the tracer must get a CPU before the JVM and all else.
  const Words command = Words{"sh", "-c", R"(nice -n 19 "$@"; exit)", "sh"} + java(GetParam(), "First");
  const CpuPriority priority;
  const Trace trace = trace_java({"--threshold", "0"}, command).first;
  EXPECT_THAT(trace.reasons(), Contains("Blocked in clock_nanosleep"));
  EXPECT_FALSE(trace.summary.contains("missed"));
  for (const json& event : trace.events) EXPECT_FALSE(event.contains("duration_is_lower_bound")) << event;
}

TEST_P(EachJvm, CodeThatIsUnloadedBeforeItIsDecodedIsUnknownAndNeverAnother) {
  Child jvm(java(GetParam(), "Unloading", {"-Xbatch", "-Xlog:class+unload"}));
  jvm.await_out("ready");
  Tracer tracer({"--events", "blocked", "-p", jvm.pid_text()});
  tracer.signal(SIGSTOP);
  jvm.send_line();
  jvm.await_out("done");
  tracer.signal(SIGCONT);
  ASSERT_THAT(jvm.out(), HasSubstr("unloading class Unloading$Doomed"));
  int sleeps = 0;
  for (const json& event : tracer.interrupt().events) {
    if (event.value("syscall", "") != "clock_nanosleep") continue;
    ++sleeps;
    EXPECT_EQ(event["thread"]["name"], "doomed");
    EXPECT_THAT(functions_of(event), testing::Each(Not(HasSubstr("Intruder"))));
    EXPECT_THAT(functions_of(event), Contains("Support.block"));
  }
  EXPECT_EQ(sleeps, 8);
}

TEST_P(EachJvm, AMethodInThePlaceOfOneThatAnAgentReplacedHasItsOwnName) {
  const std::string version = std::to_string(GetParam());
  const Words fruits{"Apple", "Berry", "Chard"};
  constexpr int kRounds = 12;
  // Without the counters, nothing tells of a safepoint.
  for (const std::string counters : {"-XX:+UsePerfData", "-XX:-UsePerfData"}) {
    Child jvm(java(version, "Replacing", {agent(version, "Replacing"), counters}));
    jvm.await_out("ready");
    Tracer tracer({"--events", "blocked", "-p", jvm.pid_text()});
    for (std::size_t round = 0; round < kRounds; ++round) {
      jvm.send_line();
      tracer.await_out(fruits[round % fruits.size()] + std::to_string(round));
    }
    int sleeps = 0;
    for (const json& event : tracer.interrupt().events) {
      if (event.value("syscall", "") != "clock_nanosleep") continue;
      ++sleeps;
      const std::string fruit = event["thread"]["name"].get<std::string>().substr(0, fruits[0].size());
      EXPECT_THAT(functions_of(event), Contains("Replacing$" + fruit + ".run")) << counters;
    }
    EXPECT_EQ(sleeps, kRounds);
  }
}

TEST_P(EachJvm, ALaunchedJvmThatWasAttachedTooLateIsCounted) {
  const Words when_told{"sh", "-c", R"(read go && exec "$@")", "sh"};
  Tracer tracer(Words{"--"} + when_told + java(GetParam(), "First"));
  tracer.signal(SIGSTOP);
  tracer.send_line();
  tracer.await_err("done");
  tracer.signal(SIGCONT);
  tracer.await_err("attached too late");
  EXPECT_EQ(tracer.interrupt().summary["missed"], 1);
}

TEST_F(Jvms, SystemWideTracingTakesEachRelease) {
  const Words on_21 = java(21, "Hang");
  const Words on_25 = java(25, "Hang");
  Tracer tracer({"-a"});
  const Child first(on_21);
  const Child second(on_25);
  for (const Child* jvm : {&first, &second})
    tracer.await_out("\"pid\":" + jvm->pid_text() + ",\"runtime\":\"hotspot\"");
  tracer.interrupt();
}

}  // namespace
