// Work that is stuck or contended while no carrier is held, and threads that only look like that.
#include "dumping.hpp"

namespace {

const std::vector<Jam> kJavaJams{
    {"permits", "stuck", "Jams.admit", "semaphore", "may have leaked"},
    {"timeouts", "stuck", "Jams.admitInTime", "semaphore", "none has moved"},
    {"second-borrow", "stuck", "Jams.audit", "pool", "3 of them have one already"},
    {"ended-holder", "stuck", "Jams.update", "lock", "ended without letting go"},
    {"dead-peer", "stuck", "Jams.askPartner", "socket", "tcp 127.0.0.1:"},
    {"chain", "stuck", "Jams.askPartner", "lock", "at the chain's end is fetcher"},
    {"turns", "contended", "Jams.book", "lock", "its holder is request"},
    {"latch", "stuck", "Jams.awaitWarmUp", "latch", "5 threads"},
    {"pollers", "stuck", "Jams.pollForReadiness", "", "in a loop that polls"},
    {"full-queue", "stuck", "Jams.publish", "queue_room", "3 threads"},
    {"own-pool", "stuck", "Jams.splitWork", "", "1 task queues for the same executor"},
    {"future-cycle", "deadlocked", "Jams.awaitUnderLock", "future", "wait for each other"},
    {"join-cycle", "deadlocked", "Jams.joinUnderLock", "thread", "wait for each other"}};

const std::vector<Jam> kGreenJams{
    {"permits", "stuck", "admit", "semaphore", "20 threads"},
    {"full-queue", "stuck", "publish", "queue_room", "3 threads"},
    {"dead-peer", "stuck", "ask_partner", "socket", "tcp 127.0.0.1:"},
    {"turns", "contended", "book", "lock", "its holder is request"},
    {"join-cycle", "deadlocked", "join_under_lock", "thread", "wait for each other"}};

void expect_all_idle(const Words& command, const Words& names, const std::string& verdict = "healthy") {
  Child target(command);
  const json dump = expect_verdict_given_cpu(target, verdict);
  for (const std::string& name : names) EXPECT_EQ(group_of(dump, name)["idle"], true) << name;
  EXPECT_THAT(run(dump_command(target.pid_text(), {})), Not(HasSubstr(names.front())));
  EXPECT_THAT(run(dump_command(target.pid_text(), {"--all"})), HasSubstr(names.front()));
}

struct Setting {
  int version;
  std::string threads;
  Words flags;
};

class JvmJams : public Jvms, public testing::WithParamInterface<Setting> {
 protected:
  Words program(const std::string& name, const std::string& shape) {
    return java(GetParam().version, name, GetParam().flags) + Words{shape, GetParam().threads};
  }
};
// A heap whose size is no power of two has a table of another size under ZGC.
INSTANTIATE_TEST_SUITE_P(Jdk, JvmJams,
                         testing::Values(Setting{21, "platform", {"-XX:+UseParallelGC"}},
                                         Setting{21, "virtual", {"-XX:+UseG1GC"}},
                                         Setting{25, "virtual", {"-XX:+UseZGC", "-Xmx300m"}}),
                         [](const auto& given) {
                           return std::to_string(given.param.version) + given.param.threads;
                         });

TEST_P(JvmJams, EachGetsItsVerdictAndItsLine) {
  for (const Jam& jam : kJavaJams) expect_jam(program("Jams", jam.shape), jam, 0);
}

TEST_P(JvmJams, ThreadsThatWaitForWorkAreIdle) {
  // On JDK 21, the joiners are pinned.
  const bool pins = GetParam().version == 21 && GetParam().threads == "virtual";
  expect_all_idle(program("Calm", "idle"),
                  {"subscriber", "greeted subscriber", "consumer", "timed consumer", "one job", "signalled",
                   "ticker", "sleeper", "parked", "pooled", "acceptor", "connection", "selector", "joiner"},
                  pins ? "held" : "healthy");
}

TEST_P(JvmJams, ThreadsThatAreAlwaysFoundInOneWaitButGetOnAreNotStuck) {
  Child jvm(program("Calm", "busy"));
  jvm.await_out("stuck");
  const CpuPriority priority(jvm);
  // The producers take turns at a queue that is always full.
  for (int count = 0; count < 3; ++count) expect_verdict(jvm, "contended");
}

using Jams = Jvms;

TEST_F(Jams, TakingTheAdviceEndsEach) {
  const std::map<std::string, std::string> advice{{"second-borrow", "pass the first one on"},
                                                  {"ended-holder", "unlock it on every path"},
                                                  {"dead-peer", "give the call a timeout"},
                                                  {"turns", "let go before that wait"},
                                                  {"future-cycle", "let go"}};
  for (const auto& [shape, words] : advice) {
    const Words command = java(25, "Jams") + Words{shape, "virtual"};
    Child broken(command), fixed(command + Words{"fixed"});
    SCOPED_TRACE(shape);
    const std::string& verdict = std::ranges::find(kJavaJams, shape, &Jam::shape)->verdict;
    EXPECT_THAT(expect_verdict_given_cpu(broken, verdict).value("advice", ""), HasSubstr(words));
    expect_verdict_given_cpu(fixed, "healthy");
  }
}

TEST_F(Jams, AChainIsOneStepALineAndTheTextOneScreen) {
  Child jvm(java(25, "Jams") + Words{"chain", "virtual"});
  const json chain = expect_verdict(jvm, "stuck")["chain"];
  ASSERT_EQ(chain.size(), 3);
  EXPECT_THAT(chain[0]["text"], HasSubstr("4 threads wait for lock ReentrantLock, held by request"));
  EXPECT_EQ(chain[1]["frame"]["function"], "Jams.render");
  EXPECT_THAT(chain[2]["text"], HasSubstr("tcp 127.0.0.1:" + lines_of(jvm.out()).at(0)));
  Child text(dump_command(jvm.pid_text(), {}));
  EXPECT_EQ(text.finish(), 1);
  for (const json& step : chain) EXPECT_THAT(lines_of(text.out()), Contains(HasSubstr(step["text"])));
  EXPECT_LE(lines_of(text.out()).size(), 40) << text.out();
}

TEST_F(Jams, EveryStackOfACrowdIsRead) {
  Child jvm(java(25, "Jams") + Words{"crowd", "virtual"});
  const json dump = expect_verdict(jvm, "stuck");
  const json group = group_of(dump, "request");
  EXPECT_EQ(group["count"], 20'000);
  EXPECT_EQ(group["threads"].size(), 5);
  EXPECT_EQ(group["blame"]["function"], "Jams.awaitWarmUp");
}

TEST_F(Jams, ShapesFromPublicReportsAreExplained) {
  for (const Jam& jam : {Jam{"unconfirmed-writes", "stuck", "Delivery.sync", "", "4 threads"},
                         Jam{"loop-awaits-itself", "stuck", "Reported.admitRead", "", "Semaphore"},
                         Jam{"server-calls-itself", "stuck", "Reported.askNode", "", "tcp 127.0.0.1:"},
                         Jam{"flusher", "stuck", "Reported.flushPeriodically", "", "its holder is flusher"}})
    expect_jam(java(25, "Reported") + Words{jam.shape}, jam, 0);
}

TEST_F(Jams, EachOfAGreenProgramGetsItsVerdictAndItsLine) {
  for (const Jam& jam : kGreenJams) expect_jam({JAMS, jam.shape}, jam, 0);
}

TEST_F(Jams, GreenThreadsThatWaitForWorkAreIdle) {
  expect_all_idle({JAMS, "idle"}, {"subscriber", "consumer", "sleeper", "connection", "acceptor"});
}

using JamSoak = Jvms;

TEST_F(JamSoak, OneStateGivesOneVerdict) {
  for (const Jam& jam : kJavaJams) expect_jam(java(25, "Jams") + Words{jam.shape, "virtual"}, jam, 5);
  for (const Jam& jam : kGreenJams) expect_jam({JAMS, jam.shape}, jam, 5);
}

}  // namespace
