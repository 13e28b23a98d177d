#include "hangs/desk.hpp"
#include "looping.hpp"

namespace {

std::string in_callbacks(const std::string& comment) {
  return line_marked("java/netty/Callbacks.java", comment);
}

struct NettyJvm {
  int version = 0;
  std::string collector;
};

class Netty : public Looping {};
class NettyOn : public Looping, public testing::WithParamInterface<NettyJvm> {
 protected:
  Words program(const Words& words) {
    return netty(GetParam().version, words, {"-XX:+Use" + GetParam().collector});
  }
};
INSTANTIATE_TEST_SUITE_P(Jdk, NettyOn,
                         testing::Values(NettyJvm{17, "G1GC"}, NettyJvm{17, "ZGC"}, NettyJvm{21, "SerialGC"},
                                         NettyJvm{25, "ZGC"}),
                         [](const auto& one) {
                           return std::to_string(one.param.version) + one.param.collector;
                         });

// Many short tasks, a collection, a sleep on an executor and a graceful shutdown come after the holds.
TEST_P(NettyOn, EachHoldHasItsLineAndNothingElseIsAnEvent) {
  const Trace trace = trace_tour(program({"Callbacks", "tour"}));
  const std::string nap = "blocked sleep " + in_callbacks("nap");
  EXPECT_THAT(holds_in(trace, "netty"),
              ElementsAre(nap, nap, nap, "blocked monitor_enter " + in_callbacks("post"),
                          "blocked park " + in_callbacks("take"), "blocked syscall " + in_callbacks("query"),
                          "blocked syscall " + in_callbacks("poll"), "busy cpu " + in_callbacks("crunch"),
                          "long_turn sleep " + in_callbacks("drip")));
  EXPECT_EQ(event_at(trace, in_callbacks("nap"))["carrier"]["name"], "nioEventLoopGroup-2-1");
  EXPECT_EQ(event_at(trace, in_callbacks("post"))["monitor"]["owner"]["name"], "main");
  EXPECT_THAT(event_at(trace, in_callbacks("query"))["waits_on"]["name"],
              testing::StartsWith("tcp 127.0.0.1:"));
  EXPECT_THAT(event_at(trace, in_callbacks("query"))["advice"], HasSubstr("on an executor"));
}

TEST_P(NettyOn, OneStuckLoopStarvesThoughTheOthersIdle) {
  for (const auto& [shape, function] : {std::pair("sleep", "Callbacks.nap"), {"spin", "Callbacks.crunch"}}) {
    Child jvm(program({"Callbacks", shape}));
    const json dump = expect_verdict_given_cpu(jvm, "starved");
    EXPECT_EQ(dump["scheduler"], "netty");
    EXPECT_EQ(dump["carriers"], json({{"total", 3}, {"held", 1}}));
    EXPECT_EQ(dump["blame"]["function"], function);
    EXPECT_THAT(dump["diagnosis"], testing::StartsWith("1 of 3 event loops is held"));
  }
}

TEST_P(NettyOn, ALoopThatWaitsForWhatOnlyItCanDoIsADeadlock) {
  for (const auto& [shape, comment] : {std::pair("own-task", "own task"), {"each-other", "other loop"}}) {
    Child jvm(program({"Callbacks", shape}));
    const json dump = expect_verdict(jvm, "deadlocked");
    EXPECT_EQ(line_of(dump["blame"]), in_callbacks(comment));
    EXPECT_THAT(dump["chain"][0]["text"], HasSubstr("a task in the queue of"));
    EXPECT_THAT(dump["advice"], HasSubstr("listener"));
  }
}

TEST_F(Netty, IdleLoopsAreHealthyBesideVirtualThreadsToo) {
  Child alone(netty(17, {"Callbacks", "idle"}));
  EXPECT_THAT(expect_verdict(alone, "healthy")["diagnosis"], HasSubstr("0 of 3 event loops held"));
  Child both(netty(21, {"Callbacks", "idle"}, {"-Dvirtual=true"}));
  const json dump = expect_verdict(both, "healthy");
  EXPECT_EQ(dump["scheduler"], "virtual-threads");
  EXPECT_THAT(dump["diagnosis"], HasSubstr("3 event loops"));
  Child held(netty(21, {"Callbacks", "sleep"}, {"-Dvirtual=true"}));
  EXPECT_EQ(expect_verdict(held, "starved")["scheduler"], "netty");
}

TEST_F(Netty, ACheckCountsALoopsFirstTaskUnlessToldNotTo) {
  const Words command = netty(21, {"Callbacks", "first"});
  Child with(Words{PINTRACE, "check"} + kLoopThresholds + Words{"--"} + command);
  EXPECT_EQ(with.finish(), 1);
  EXPECT_THAT(with.out(), testing::ContainsRegex("site  [^\n]*" + in_callbacks("nap")));
  Child without(Words{PINTRACE, "check", "--no-loops", "--"} + command);
  EXPECT_EQ(without.finish(), 3) << without.out();
}

TEST_F(Netty, ACheckCountsBlockingCallsHoweverShort) {
  Child check(Words{PINTRACE, "check", "--"} + netty(21, {"Callbacks", "brief"}));
  EXPECT_EQ(check.finish(), 1);
  for (const char* mark : {"nap", "brief read", "brief result"})
    EXPECT_THAT(check.out(), testing::ContainsRegex("site  [^\n]*" + in_callbacks(mark)));
}

TEST_F(Netty, ADumpReadsThePlatformThreadsOfJdk17) {
  Child locks(netty(17, {"Pooled", "locks"}));
  EXPECT_THAT(waits_in(expect_verdict(locks, "deadlocked")),
              testing::UnorderedElementsAre("pool-1-thread-1 lock ReentrantLock pool-1-thread-2",
                                            "pool-1-thread-2 monitor java.lang.Class pool-1-thread-1"));
  Child classes(netty(17, {"Pooled", "classes"}));
  EXPECT_EQ(line_of(expect_verdict(classes, "deadlocked")["blame"]),
            line_marked("java/netty/Pooled.java", "classes"));
  const Desk silent;
  Child peer(netty(17, {"Pooled", "peer", silent.port()}));
  const json stuck = expect_verdict(peer, "stuck");
  EXPECT_EQ(line_of(stuck["blame"]), line_marked("java/netty/Pooled.java", "ask"));
  EXPECT_THAT(stuck["diagnosis"], HasSubstr("while 6 tasks queue for the same executor"));
  Child idle(netty(17, {"Pooled", "idle"}));
  EXPECT_THAT(expect_verdict(idle, "healthy")["jvm"]["version"], testing::StartsWith("17"));
}

}  // namespace
