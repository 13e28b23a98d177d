#include "looping.hpp"

namespace {

using BoostFiber = Tracing;

TEST_F(BoostFiber, ABlockedFiberHasAWholeStackItsQueueAndAdviceOfItsOwn) {
  const Trace trace = Tracer(kLoopThresholds + Words{"--", BOOST_FIBERS}).result();
  ASSERT_EQ(trace.events.size(), 1) << "an idle carrier is no event";
  const json& event = trace.events[0];
  EXPECT_EQ(event["type"], "blocked");
  EXPECT_EQ(line_of(event["blame"]), line_marked("targets/boost_fibers.cpp", "slow call"));
  EXPECT_EQ(event["runnable"], 3);
  EXPECT_FALSE(event.value("stack_truncated", false)) << event["stack"];
  EXPECT_THAT(event["advice"], testing::AllOf(HasSubstr("fiber library"), Not(HasSubstr("green"))));
}

TEST_F(BoostFiber, ADumpCountsTheFibersThatQueueForAPool) {
  Child target({BOOST_FIBERS, "hang"});
  target.await_out("stuck");
  Child tracer(dump_command(target.pid_text()));
  EXPECT_EQ(tracer.finish(), 1);
  const json dump = json::parse(tracer.out());
  EXPECT_EQ(dump["pins"].size(), 2);
  EXPECT_EQ(dump["verdict"], "starved");
  EXPECT_EQ(dump["runnable"], 5);
  EXPECT_EQ(line_of(dump["blame"]), line_marked("targets/boost_fibers.cpp", "read"));
}

TEST_F(BoostFiber, ALibraryThatCountsNoQueueHasNoneInItsEvents) {
  const Trace trace = trace_command({PLAIN_C});
  ASSERT_FALSE(trace.events.empty());
  for (const json& event : trace.events) {
    EXPECT_FALSE(event.contains("runnable"));
    EXPECT_THAT(event.value("advice", ""), Not(HasSubstr("green")));
  }
}

}  // namespace
