// Waits that are each under the threshold.
#include <sstream>
#include <thread>

#include "blaming.hpp"

namespace {

using ShortHolds = Jvms;

// No wait of these programs passes it, however busy the machine is.
const Words kHighThreshold{"--threshold", "600ms"};

TEST_F(ShortHolds, ATurnThatMostlySleepsIsOneEventThatEndsWhereALongWaitBegins) {
  Tracer tracer(kHighThreshold + Words{"--busy-threshold", "150ms", "--", BLAMED, "turns"});
  const Trace trace = tracer.result();
  const json turn = trace.of_thread("dripper");
  EXPECT_EQ(turn["type"], "long_turn");
  EXPECT_THAT(turn.value("sleeps", 0), testing::AllOf(testing::Ge(95), testing::Le(100)));
  EXPECT_EQ(line_of(turn["blame"]), line_marked("targets/blamed.cpp", "drip"));

  const json before = events_of(trace, "then-blocked", "long_turn").at(0);
  const json blocked = events_of(trace, "then-blocked", "blocked").at(0);
  EXPECT_NEAR(before.value("start_ns", 0.0) + before.value("duration_ns", 0.0),
              blocked.value("start_ns", 0.0), 50e6);
  EXPECT_THAT(events_of(trace, "yielder", "long_turn"), testing::IsEmpty());
  EXPECT_EQ(trace.of_thread("cruncher")["type"], "busy") << "short sleeps do not cut a run";
}

TEST_F(ShortHolds, ALongTurnFailsACheckOnBothRuntimes) {
  for (const auto& [command, line] :
       {std::pair(Words{BLAMED, "turns"}, line_marked("targets/blamed.cpp", "drip")),
        std::pair(java(21, "Blamed") + Words{"drip"}, line_marked("java/Blamed.java", "audit"))}) {
    Child check(Words{PINTRACE, "check", "--threshold", "10s", "--"} + command);
    check.await_out("done");
    EXPECT_EQ(check.finish(), 1);
    EXPECT_THAT(check.out(), testing::AllOf(HasSubstr("Kept its carrier through short waits"),
                                            testing::ContainsRegex("site  [^\n]*" + line)));
  }
}

TEST_F(ShortHolds, ADumpFindsATurnThatNeverEnds) {
  Child target({BLAMED, "endless-turn"});
  target.await_out("done");
  const CpuPriority priority(target);
  const json dump = dump_of(target);
  EXPECT_EQ(dump["verdict"], "held");
  ASSERT_EQ(dump["pins"].size(), 1);
  EXPECT_EQ(dump["pins"][0]["type"], "long_turn");
  EXPECT_EQ(line_of(dump["blame"]), line_marked("targets/blamed.cpp", "drip"));
  EXPECT_EQ(dump["pins"][0]["duration_is_lower_bound"], true);
}

class EachRuntime : public Jvms, public testing::WithParamInterface<std::string> {
 protected:
  Words command() { return (GetParam() == "green" ? Words{BLAMED} : java(21, "Blamed")) + Words{"short"}; }
  static std::string line(const std::string& comment) {
    return line_marked(GetParam() == "green" ? "targets/blamed.cpp" : "java/Blamed.java", comment);
  }
};
INSTANTIATE_TEST_SUITE_P(ShortHolds, EachRuntime, testing::Values("green", "java"),
                         [](const auto& one) { return one.param; });

TEST_P(EachRuntime, SamplesAddUpToTheProgramsOwnClock) {
  constexpr std::chrono::seconds kLength(10);
  Recorded recorded(kHighThreshold + Words{"--"} + command());
  recorded.recorder().await_out("stuck");
  std::this_thread::sleep_for(kLength);  // the length of the measurement, not a wait for anything
  recorded.recorder().send_line();
  recorded.recorder().await_out("done");
  recorded.stop();
  const std::string log = recorded.recorder().err();
  std::istringstream clocks(log.substr(log.find("clocks ") + 7));

  const json report = recorded.report();
  double all = 0;
  for (std::size_t rank = 0; const char* comment : {"lookUp", "count"}) {
    double clock = 0;
    clocks >> clock;
    const json& site = report["sites"].at(rank++);
    EXPECT_EQ(line_of(site), line(comment));
    EXPECT_NEAR(site.value("sampled_ns", 0.0) + site.value("total_ns", 0.0), clock, clock / 10);
    all += clock;
  }
  const Trace trace = recorded.trace({"--samples"});
  EXPECT_NEAR(trace.summary.value("below_threshold_ns", 0.0), all, all / 10);
  EXPECT_LE(trace.samples.size(), 400 * report.value("watched_ns", 0.0) / 1e9 + 400);
  EXPECT_THAT(recorded.trace().samples, testing::IsEmpty());
  EXPECT_EQ(report["verdict"], "starved");
  const auto in_flame_graph = [&](const Words& options) {
    double total = 0;
    for (const std::string& stack :
         lines_of(run(Words{PINTRACE, "export", recorded.path(), "-f", "folded"} + options)))
      total += 1000 * std::stod(stack.substr(stack.rfind(' ')));
    return total;
  };
  EXPECT_NEAR(in_flame_graph({}), all, all / 10);
  EXPECT_LT(in_flame_graph({"--no-samples"}), all / 10);
}

TEST_P(EachRuntime, ADumpNamesTheShortPinsThatStarveIt) {
  Child target(command());
  const json dump = expect_verdict_given_cpu(target, "starved");
  EXPECT_THAT(dump["pins"], testing::IsEmpty());
  EXPECT_EQ(line_of(dump["blame"]), line("lookUp"));
  EXPECT_THAT(dump.value("diagnosis", ""),
              testing::AllOf(HasSubstr("under the threshold"), HasSubstr(line("lookUp"))));
}

}  // namespace
