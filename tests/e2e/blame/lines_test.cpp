// The line to change, on both runtimes.
#include "blaming.hpp"

namespace {

using Blame = Jvms;

std::string java_line(const std::string& comment) { return line_marked("java/Blamed.java", comment); }
std::string green_line(const std::string& comment) { return line_marked("targets/blamed.cpp", comment); }

TEST_F(Blame, GoesToWhatPinsAndNotToTheHelperThatSleeps) {
  const json sites =
      Recorded(kLongWaitsOnly + Words{"--events", "pinned"}, java(21, "Blamed") + Words{"helper"})
          .report()["sites"];
  EXPECT_EQ(line_of(sites.at(0)), java_line("pay")) << "it left no carrier";
  EXPECT_EQ(sites[0]["count"], 2);
  EXPECT_EQ(line_of(sites.at(1)), java_line("audit")) << "it is the longest";
  EXPECT_EQ(sites[1]["example"]["blame"], sites[1]["example"]["pinned_by"]);
}

TEST_F(Blame, VictimsAreChargedToTheirCulpritAndEachWaitCountsOnce) {
  const Words options = kLongWaitsOnly + Words{"--events", "pinned,monitor_enter"};
  const Recorded java_run(
      options, java(21, "Blamed", {"-Djdk.virtualThreadScheduler.parallelism=3"}) + Words{"victims"});
  const Recorded green_run(options, {BLAMED, "scopes"});
  for (const auto& [recorded, line, victims] :
       {std::tuple(&java_run, java_line("audit"), 2), std::tuple(&green_run, green_line("audit"), 1)}) {
    const Trace trace = recorded->trace();
    const json culprit = trace.of_thread("auditor");
    EXPECT_EQ(culprit["held_monitors"][0].value("awaited", false), true);
    ASSERT_EQ(events_of(trace, "victim", "pinned").size(), victims);
    for (const json& victim : events_of(trace, "victim", "pinned"))
      EXPECT_EQ(victim["culprit"], culprit["id"]);
    ASSERT_EQ(events_of(trace, "victim", "monitor_enter").size(), victims);

    const json sites = recorded->report()["sites"];
    EXPECT_EQ(line_of(sites.at(0)), line);
    EXPECT_EQ(sites[0]["count"], 1);
    EXPECT_EQ(sites[0]["victims"], victims);
    for (const json& site : sites)
      EXPECT_TRUE(site["count"] == 0 || site["example"]["thread"]["name"] != "victim") << site;
    EXPECT_EQ(recorded->report({"--frame", "glance"})["sites"].at(0)["count"], victims)
        << "a filter can ask for them";
  }
}

TEST_F(Blame, AScopeIsBlamedWhereItWasOpenedAlsoInAStrippedProgram) {
  const std::string stripped = scratch / "stripped";
  const std::string debug_file = scratch / "names.debug";
  run({"strip", "-o", stripped, BLAMED});
  run({"objcopy", "--only-keep-debug", BLAMED, debug_file});
  const Recorded whole({}, {BLAMED, "scopes"});
  const Recorded nameless({}, {stripped, "scopes"});
  EXPECT_THAT(nameless.trace().of_thread("auditor")["blame"].value("function", ""), HasSubstr("stripped+0x"));
  for (const Trace& trace : {whole.trace(), nameless.trace({"--debug-file", debug_file})}) {
    EXPECT_EQ(line_of(trace.of_thread("native")["blame"]), green_line("foreign"));
    EXPECT_EQ(line_of(trace.of_thread("auditor")["blame"]), green_line("audit"));
  }
  EXPECT_EQ(line_of(whole.trace().of_thread("initializer")["blame"]), green_line("initializer"));
  EXPECT_EQ(line_of(nameless.report({"--debug-file", BLAMED})["sites"].at(0)), green_line("audit"));

  for (const auto& [file, message] : {std::pair<std::string, std::string>(SCENARIOS, "another build"),
                                      {stripped, "no ELF file with symbols"},
                                      {scratch / "none", "No such file"},
                                      {scratch / ".", "no ELF file"}}) {
    Child report({PINTRACE, "report", nameless.path(), "--debug-file", file});
    EXPECT_EQ(report.finish(), 2);
    EXPECT_THAT(report.err(), HasSubstr(message));
  }
}

TEST_F(Blame, ANativeFrameFarFromTheWaitIsFound) {
  const json pin = Recorded(kLongWaitsOnly, java(25, "Blamed", {"-Djdk.reflect.useNativeAccessorOnly=true"}) +
                                                Words{"reflection"})
                       .trace()
                       .of_thread("request");
  EXPECT_THAT(pin["pinned_by"].value("function", ""), testing::EndsWith(".invoke0"));
  EXPECT_EQ(pin["pinned_by"]["origin"], "runtime");
  EXPECT_EQ(pin["pinned_by"]["module"], "java.base");
  EXPECT_EQ(line_of(pin["blame"]), java_line("dispatch"));
}

TEST_F(Blame, AWaitForAClassLoaderIsNoMonitorThatGoesAwayAndNoCriticalSection) {
  for (const int version : {21, 25}) {
    const Trace trace = Recorded(kLongWaitsOnly, java(version, "Blamed") + Words{"loader"}).trace();
    const json waiter = events_of(trace, "second", "pinned").at(0);
    EXPECT_EQ(waiter["operation"], "monitor_enter");
    EXPECT_THAT(waiter["causes"],
                testing::AllOf(Contains("native_frame"), Not(Contains("critical_section"))));
    EXPECT_EQ(line_of(waiter["blame"]), java_line("load"));
    EXPECT_EQ(line_of(trace.of_thread("first")["blame"]), java_line("find"));
    for (const json& pin : {waiter, trace.of_thread("first")}) {
      EXPECT_THAT(pin.value("advice", ""), testing::AllOf(HasSubstr("SlowLoader"), Not(HasSubstr("JDK 24"))));
    }
  }
}

TEST_F(Blame, APinnedWaitForASocketNamesThePeerWhenItIsOverAndWhileItLasts) {
  const Words compiled{"-Xcomp", "-XX:CompileCommand=quiet",
                       "-XX:CompileCommand=compileonly,sun.nio.ch.*::*"};
  for (const Words& command : {Words{BLAMED}, java(21, "Blamed"), java(21, "Blamed", compiled),
                               java(21, "Blamed", compiled + Words{"-XX:TieredStopAtLevel=1"}),
                               java(25, "Blamed", {"-XX:LockingMode=1"})}) {
    Tracer tracer(Words{"--events", "pinned", "--"} + command + Words{"sockets"});
    tracer.await_err("stuck");
    const Trace trace = tracer.interrupt();
    const std::string log = tracer.err();
    const std::string peer = "tcp 127.0.0.1:" + std::to_string(std::stoi(log.substr(log.find("port ") + 5)));
    for (const char* thread : {"answered", "unanswered"}) {
      const auto pin = std::ranges::find_if(trace.events, [&](const json& event) {
        return event["thread"]["name"] == thread && event["operation"] == "io";
      });
      ASSERT_NE(pin, trace.events.end());
      EXPECT_EQ(pin->value("waits_on", json::object()).value("name", ""), peer)
          << testing::PrintToString(command) << *pin;
    }
  }
}

TEST_F(Blame, ABusyFrameHasItsLineInterpretedAndCompiled) {
  for (const char* flag : {"-Xint", "-XX:TieredStopAtLevel=1", "-XX:+UseG1GC"}) {
    const Trace trace = Recorded({"--events", "busy", "--busy-threshold", "50ms"},
                                 java(21, "Blamed", {flag}) + Words{"compute"})
                            .trace();
    EXPECT_EQ(line_of(events_of(trace, "cruncher", "busy").at(0)["blame"]), java_line("crunch")) << flag;
  }
}

TEST_F(Blame, OneNativeCallIsOneEvent) {
  const Trace trace = Recorded(kLongWaitsOnly, java(25, "Blamed") + Words{"natives"}).trace();
  ASSERT_EQ(events_of(trace, "one-call", "blocked").size(), 1);
  EXPECT_GE(trace.of_thread("one-call")["duration_ns"], 7 * 120'000'000);
  EXPECT_EQ(events_of(trace, "three-calls", "blocked").size(), 3);
  EXPECT_EQ(events_of(trace, "three-reads", "blocked").size(), 3);
  EXPECT_THAT(events_of(trace, "native-drip", "long_turn"), Not(testing::IsEmpty()));

  const Trace green = Recorded(kLongWaitsOnly, {BLAMED, "pieces"}).trace();
  EXPECT_EQ(events_of(green, "one-call", "blocked").size(), 1);
  EXPECT_EQ(events_of(green, "many-calls", "blocked").size(), 4);
}

}  // namespace
