// What is reported, against pins whose answers are known.
#include <map>
#include <sstream>

#include "harness/tracing.hpp"

namespace {

using Events = Tracing;

void check_times(const json& event, std::istream& truth) {
  std::array<std::int64_t, 4> times{};
  for (std::int64_t& time : times) truth >> time;
  const std::int64_t start = event["start_ns"];
  const std::int64_t end = start + event["duration_ns"].get<std::int64_t>();
  EXPECT_THAT((std::vector{times[0], start, times[1], times[2], end, times[3]}),
              testing::ResultOf([](const auto& all) { return std::ranges::is_sorted(all); }, true));
  EXPECT_GE(event["sleep_ns"], times[2] - times[1]);
}

TEST_F(Events, EveryOperationUnderEveryCause) {
  const std::map<std::string, std::string> phrases{{"park", "Parked"},
                                                   {"sleep", "Slept"},
                                                   {"io", "Waited for I/O"},
                                                   {"monitor_enter", "Blocked on monitor enter"},
                                                   {"monitor_wait", "Waited in Object.wait"},
                                                   {"class_init", "Waited for initialization of klass Slow"}};
  Child tracer({PINTRACE, "-f", "json", "-o", scratch / "trace", "--events", "pinned", "--threshold", "0",
                "--", SCENARIOS, "matrix"});
  ASSERT_EQ(tracer.finish(), 0) << tracer.err();
  const Trace trace(read_file(scratch / "trace"));
  ASSERT_EQ(lines_of(tracer.out()).size(), 24);
  EXPECT_EQ(trace.total(), 24);
  for (const std::string& line : lines_of(tracer.out())) {
    std::istringstream truth(line);
    std::string cause;
    std::string operation;
    truth >> cause >> operation;
    json event = trace.of_thread(line.substr(0, cause.size() + 1 + operation.size()));
    SCOPED_TRACE(event.dump());
    check_times(event, truth);

    const bool on_monitor = operation.starts_with("monitor_");
    const bool initializing = cause == "class_initializer";
    Words causes{cause};
    if (on_monitor && cause == "monitor_held") causes.emplace_back("monitor_operation");
    if (operation == "class_init") causes.emplace_back("class_init_wait");
    EXPECT_EQ(event["operation"], operation);
    EXPECT_EQ(event["causes"], causes);
    EXPECT_EQ(event["reason"],
              phrases.at(operation) + (initializing ? " when initializing Config" : " when pinned"));
    EXPECT_EQ(event["initializing"], initializing ? json("Config") : json());
    EXPECT_EQ(event["class"], operation == "class_init" ? json("Slow") : json());
    EXPECT_EQ(event["initializer"]["name"], operation == "class_init" ? json("initializer") : json());
    EXPECT_EQ(event["monitor"]["class"], on_monitor ? json("Cache") : json());
    EXPECT_EQ(event["monitor"]["owner"]["name"], operation == "monitor_enter" ? json("scenarios") : json());
    EXPECT_EQ(event["held_monitors"].size(), cause == "monitor_held" ? 1 : 0);
    EXPECT_EQ(event["carrier"]["name"], "carrier-0");
    EXPECT_EQ(event["runtime"], "green");
    EXPECT_EQ(event["stack_truncated"], false);
  }
}

TEST_F(Events, AProgramThatNeverPinsGivesNone) {
  const Trace trace = trace_command({SCENARIOS, "never"});
  EXPECT_EQ(trace.total(), 0);
  EXPECT_EQ(trace.summary["processes"], 1);
}

TEST_F(Events, AHundredThousandPinsOnTwoCarriersAreAllShown) {
  const Trace trace = Tracer({"--events", "pinned", "--threshold", "0", "--buffer-size", "64MiB", "--",
                              SCENARIOS, "many", "50000"})
                          .result();
  std::map<int, int> by_carrier;
  for (const json& event : trace.events) ++by_carrier[event["carrier"]["tid"]];
  EXPECT_THAT(by_carrier, ElementsAre(testing::Pair(testing::_, 50'000), testing::Pair(testing::_, 50'000)));
  EXPECT_EQ(trace.total(), 100'000);
}

TEST_F(Events, ThoseUnderTheThresholdAreCountedExactly) {
  const Trace trace = Tracer({"--events", "pinned", "--", SCENARIOS, "many", "50000"}).result();
  EXPECT_EQ(trace.total(), 100'000);
  EXPECT_EQ(trace.summary["lost"], 0);
  EXPECT_GE(trace.events.size(), 10);
  for (const json& event : trace.events) EXPECT_GE(event["duration_ns"], 20'000'000);
}

TEST_F(Events, ThoseLostToAStalledTracerAreCountedExactly) {
  Child target({SCENARIOS, "many", "2000"});
  target.await_out("ready");
  Tracer tracer(
      {"--events", "pinned", "--threshold", "0", "--buffer-size", "16KiB", "-p", target.pid_text()});
  tracer.signal(SIGSTOP);
  target.send_line();
  target.await_out("done");
  tracer.signal(SIGCONT);
  const Trace trace = tracer.interrupt();
  EXPECT_EQ(trace.total(), 4000);
  EXPECT_GT(trace.summary["lost"], 3000);
  EXPECT_THAT(tracer.err(), HasSubstr(trace.summary["lost"].dump() + " LOST"));
}

TEST_F(Events, TheReasonNamesTheInnermostInitializerAndOnlyTheOutermostPinCounts) {
  EXPECT_THAT(trace_command({SCENARIOS, "nested"}).reasons(),
              ElementsAre("Worked when initializing Inner", "Worked when initializing Outer",
                          "Worked when initializing Outer", "Outermost when pinned"));
}

TEST_F(Events, OddNamesSurviveAndALongReasonIsCutBetweenCharacters) {
  const Trace trace = trace_command({SCENARIOS, "odd"});
  ASSERT_EQ(trace.events.size(), 2);
  const std::string odd = "a\x1b[31m\n\"; (b) -> c+\ufffd\u009b \u65e5";
  EXPECT_EQ(trace.events[0]["thread"]["name"], odd);
  EXPECT_EQ(trace.events[0]["held_monitors"][0]["class"], odd);
  EXPECT_EQ(trace.reasons()[0], odd + " when pinned");
  EXPECT_EQ(trace.reasons()[1].size(), 254);
  EXPECT_THAT(trace.reasons()[1], testing::EndsWith("\u00e9"));
}

TEST_F(Events, TimeLostToARivalIsRunQueueTime) {
  const json event = trace_command({SCENARIOS, "preempted"}).of_thread("spinner");
  EXPECT_EQ(event["sleep_ns"], 0);
  EXPECT_GT(event["runqueue_ns"], 0);
  EXPECT_GT(event["on_cpu_ns"], 50'000'000) << "it spun until it had used 100 ms";
}

TEST_F(Events, TheStackIsWholeThroughLibcAndNamedAfterAnExit) {
  const json event = trace_command({SCENARIOS, "qsort"}).of_thread("sorter");
  const Words functions = functions_of(event);
  EXPECT_THAT(std::span(functions).first(3),
              ElementsAre("green::DeclaredPin::~DeclaredPin", "pin_briefly", "compare_slowly"));
  EXPECT_EQ(event["stack"][3]["module"], "libc.so.6");
  EXPECT_THAT(functions, Contains("sort_records"));
  EXPECT_EQ(functions.back(), "green_thread_entry");
  EXPECT_EQ(event["stack_truncated"], false);
  const json& frame = event["stack"][2];
  const Words source = lines_of(read_file(SOURCE_DIR "/tests/e2e/targets/scenarios.cpp"));
  EXPECT_THAT(frame["file"].get<std::string>(), testing::EndsWith("targets/scenarios.cpp"));
  EXPECT_EQ(source.at(frame["line"].get<std::size_t>() - 1), "  pin_briefly();");
}

TEST_F(Events, ADeepStackIsWholeAndAnEndlessOneIsMarkedAsCut) {
  const Trace trace = trace_command({SCENARIOS, "deep"});
  ASSERT_EQ(trace.events.size(), 2);
  EXPECT_THAT(functions_of(trace.events[0]), Contains("recurse").Times(501));
  EXPECT_EQ(trace.events[0]["stack_truncated"], false);
  EXPECT_EQ(trace.events[1]["stack_truncated"], true);
}

TEST_F(Events, HeldMonitorsPointAtTheFramesThatTookThem) {
  const json event = trace_command({SCENARIOS, "holds"}).of_thread("holder");
  std::map<std::string, std::string> takers;
  for (const json& held : event["held_monitors"]) {
    takers[held["class"]] = held["depth"] == -1 ? "no frame" : functions_of(event).at(held["depth"]);
  }
  EXPECT_THAT(takers, ElementsAre(testing::Pair("Native", "no frame"), testing::Pair("Pool", "taking_pool"),
                                  testing::Pair("Row", "inlined_taking_row")));
}

TEST_F(Events, MonitorContentionIsReportedWithoutPinsForGreenAndOsThreads) {
  Tracer tracer({"--threshold", "0", "--events", "monitor_enter,monitor_wait", "--", SCENARIOS, "contend"});
  tracer.await_err("done");
  const Trace trace = tracer.interrupt();
  std::map<std::string, std::vector<json>> by_thread;
  for (const json& event : trace.events) by_thread[event["thread"]["name"]].push_back(event);

  std::vector<json>& waiter = by_thread["waiter"];
  ASSERT_EQ(waiter.size(), 3);
  EXPECT_EQ(waiter[0]["type"], "monitor_enter");
  EXPECT_EQ(waiter[0]["monitor"]["class"], "Pool");
  EXPECT_EQ(waiter[0]["previous_owner"]["name"], "scenarios");
  EXPECT_EQ(waiter[1]["type"], "monitor_wait");
  EXPECT_EQ(waiter[1]["monitor"]["address"], waiter[0]["monitor"]["address"]);
  EXPECT_EQ(waiter[1]["notifier"]["name"], "holder");
  EXPECT_EQ(waiter[1]["timeout_ns"], 3'600'000'000'000);
  EXPECT_EQ(waiter[1]["timed_out"], false);
  EXPECT_EQ(waiter[2]["timed_out"], true);
  EXPECT_FALSE(waiter[2].contains("notifier"));

  json os_thread = trace.of_thread("scenarios");
  EXPECT_EQ(os_thread["previous_owner"]["name"], "holder");
  EXPECT_EQ(os_thread["thread"]["tid"], os_thread["pid"]);
  EXPECT_FALSE(os_thread.contains("carrier"));
  EXPECT_THAT(functions_of(os_thread), Contains("contend"));

  json& unfinished = by_thread["forever"].at(0);
  EXPECT_EQ(unfinished["ongoing"], true);
  EXPECT_EQ(unfinished["monitor"]["class"], "Native");
  EXPECT_THAT(functions_of(unfinished), Contains("green::Monitor::wait"));
}

TEST_F(Events, AMonitorWaitThatDiesWithItsProcessIsStillCounted) {
  const Trace trace =
      Tracer({"--threshold", "0", "--events", "monitor_wait", "--", SCENARIOS, "contend"}).result();
  EXPECT_EQ(trace.summary["events"], 3);
  EXPECT_EQ(trace.total(), 3);
}

TEST_F(Events, AnUnloadedPluginKeepsItsNamesWhenAnotherTakesItsAddress) {
  const Trace trace = trace_command({SCENARIOS, "plugins", ALPHA_PLUGIN, BRAVO_PLUGIN, ALPHA_PLUGIN});
  ASSERT_EQ(trace.events.size(), 3);
  for (const json& event : trace.events) {
    const std::string name = &event == &trace.events[1] ? "bravo" : "alpha";
    EXPECT_EQ(event["initializing"], name);
    EXPECT_EQ(event["stack"][1]["function"], name + "::initialize");
    EXPECT_EQ(event["stack"][1]["module"], "lib" + name + ".so");
  }
  EXPECT_EQ(trace.summary["classes_unloaded"], 3);
}

}  // namespace
