// The same hangs on unmodified JVMs.
#include <fcntl.h>
#include <sys/stat.h>

#include "dumping.hpp"

namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::UnorderedElementsAre;

class JvmHangs : public Jvms, public testing::WithParamInterface<int> {
 protected:
  Words incident(const Words& shape, const Words& flags = {}) {
    return java(GetParam(), "Incidents", flags) + shape;
  }
};
INSTANTIATE_TEST_SUITE_P(Jdk, JvmHangs, testing::Values(21, 25), testing::PrintToStringParamName());

TEST_P(JvmHangs, AFreeLockWhoseSuccessorHasNoCarrierIsADeadlock) {
  for (const Words& flags :
       {Words{}, Words{"-XX:+UseParallelGC", "-XX:-UseCompressedOops", "-Djdk.trackAllThreads=false"},
        Words{"-XX:+UseShenandoahGC"}, Words{"-XX:+UseZGC"}}) {
    Child jvm(incident({"stranded"}, flags));
    json dump = expect_verdict(jvm, "deadlocked");
    EXPECT_EQ(dump["carriers"], json({{"total", 2}, {"held", 2}}));
    EXPECT_THAT(waits_in(dump), ElementsAre("victim-1 lock ReentrantLock -", "victim-2 lock ReentrantLock -",
                                            "platform lock ReentrantLock -", "successor carrier carrier -"));
    EXPECT_EQ(dump["waits"][0]["next_in_line"]["name"], "successor");
    EXPECT_THAT(functions_of(of_thread(dump["holders"], "successor")), Contains("Incidents.append"));
    EXPECT_THAT(dump["diagnosis"], HasSubstr("which is free, but next in line is successor"));
    if (GetParam() == 25) continue;
    EXPECT_THAT(dump["diagnosis"],
                ContainsRegex("change Incidents.logSynchronized \\(Incidents.java:[0-9]+\\), which holds "
                              "monitor Incidents.Logger"));
  }
}

TEST_P(JvmHangs, AThreadThatTheSchedulerWokeNoCarrierForIsSaid) {
  Child jvm(incident({"missed-wake-up"}));
  json dump = expect_verdict(jvm, "starved");
  EXPECT_EQ(dump["pins"].size(), 1);
  EXPECT_THAT(waits_in(dump), ElementsAre("victim lock ReentrantLock main", "overlooked carrier carrier -"));
  EXPECT_THAT(
      dump["diagnosis"],
      AllOf(HasSubstr("Missed wake-up: 1 of 2 carriers held, and the scheduler has woken no other for 1 "
                      "runnable thread"),
            HasSubstr("change Support.callBack")));
  jvm.send_line();
  jvm.await_out("woken");
  EXPECT_THAT(dump_of(jvm)["diagnosis"], AllOf(HasSubstr("its holder is main"), Not(HasSubstr("Missed"))));
}

TEST_P(JvmHangs, AYieldStormIsSaturation) {
  const CpuPriority priority;
  Child jvm(incident({"yield-storm"}));
  json dump = expect_verdict(jvm, "saturated");
  EXPECT_GT(dump["switches_per_second"], 0);
  EXPECT_THAT(dump["diagnosis"], HasSubstr("keep yielding, so make Incidents.returnConnection"));
}

TEST_P(JvmHangs, ANativePollHasItsPeerAndItsJavaCaller) {
  Child jvm(incident({"poll"}));
  json pin = of_thread(expect_verdict(jvm, "starved")["pins"], "reader-2");
  EXPECT_THAT(pin["reason"], testing::AnyOf("Blocked in poll", "Blocked in ppoll"));
  EXPECT_EQ(pin["waits_on"]["name"], "tcp 127.0.0.1:" + lines_of(jvm.out()).at(0));
  EXPECT_THAT(functions_of(pin), testing::IsSupersetOf({"Java_Support_awaitInput", "Support.awaitInput"}));
}

TEST_P(JvmHangs, AFileReadHasItsPathAndGetsASpareCarrierOnlyOn21) {
  const std::string fifo = scratch / "output";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  const pintrace::Fd writer(open(fifo.c_str(), O_RDWR | O_CLOEXEC));
  Child jvm(incident({"pipe", fifo}));
  json dump = expect_verdict(jvm, "waiting");
  ASSERT_EQ(dump["pins"].size(), 1);
  EXPECT_EQ(dump["pins"][0]["syscall"], "read");
  EXPECT_EQ(dump["pins"][0]["waits_on"]["name"], fifo);
  EXPECT_EQ(dump["pins"][0]["spare_carrier"], GetParam() == 21);
}

TEST_P(JvmHangs, CyclesOfMonitorsAndOfClassesAreDeadlocks) {
  Child monitors(incident({"monitors"}));
  json dump = expect_verdict(monitors, "deadlocked");
  EXPECT_THAT(waits_in(dump), UnorderedElementsAre("debit monitor Incidents$Ledger credit",
                                                   "credit monitor Incidents$Accounts debit"));
  EXPECT_EQ(dump["carriers"]["held"], GetParam() == 21 ? 2 : 0);
  EXPECT_THAT(dump["diagnosis"], HasSubstr("change Incidents.transfer"));

  Child classes(incident({"classes"}));
  EXPECT_THAT(waits_in(expect_verdict(classes, "deadlocked")),
              UnorderedElementsAre("left class Incidents$Right right", "right class Incidents$Left left"));
}

TEST_P(JvmHangs, ACycleOfLocksIsADeadlockUnlessOneWaitIsTimed) {
  Child untimed(incident({"locks"}));
  json dump = expect_verdict(untimed, "deadlocked");
  EXPECT_THAT(waits_in(dump), UnorderedElementsAre("debit lock ReentrantLock credit",
                                                   "credit lock ReentrantReadWriteLock debit"));
  for (const char* name : {"debit", "credit"}) {
    EXPECT_THAT(functions_of(of_thread(dump["holders"], name)), Contains("Incidents.lockBoth"));
    EXPECT_EQ(of_thread(dump["holders"], name)["stack_truncated"], false);
  }
  Child timed(incident({"locks", "timed"}));
  dump = expect_verdict(timed, "stuck");
  EXPECT_EQ(dump["waits"].size(), 2);
  EXPECT_EQ(of_thread(dump["waits"], "debit")["timed"], true);
}

TEST_P(JvmHangs, AnUnmountedHolderIsShownWithItsStackAndDiagnosedLive) {
  Child jvm(incident({"sleeper", "1000"}));
  json dump = expect_verdict(jvm, "starved");
  EXPECT_EQ(dump["waits"].size(), 1002);
  EXPECT_THAT(dump["diagnosis"], HasSubstr("which is unmounted; change Incidents.refreshSlowly"));
  Tracer tracer({"-p", jvm.pid_text()});
  EXPECT_EQ(tracer.first_dump()["verdict"], "starved");
  EXPECT_EQ(tracer.interrupt().dumps.size(), 1);
}

TEST_P(JvmHangs, AThreadThatComputesIsBusyAndOneThatYieldsIsNot) {
  std::vector<json> busy;
  for (const json& event : trace_until_stuck({"--busy-threshold", "200ms"}, incident({"compute"})).events) {
    if (event["type"] == "busy" && event["thread"]["name"] != "rehearsal") busy.push_back(event);
  }
  ASSERT_THAT(busy, Not(testing::IsEmpty()));
  for (const json& event : busy) {
    EXPECT_EQ(event["thread"]["name"], "cruncher");
    EXPECT_THAT(functions_of(event), Contains("Incidents.crunch"));
  }
}

TEST_P(JvmHangs, ThreadsThatComputeStarveTheRest) {
  const CpuPriority priority;
  Child jvm(incident({"spin"}));
  EXPECT_THAT(expect_verdict(jvm, "starved")["diagnosis"], HasSubstr("running without yielding"));
}

TEST_P(JvmHangs, APageFaultInJavaCodeHasItsFile) {
  const DiskFile file;
  Child jvm(incident({"faults", file.path}));
  jvm.await_out("ready");
  Tracer tracer({"--threshold", "0", "-p", jvm.pid_text()});
  jvm.send_line();
  jvm.await_out("stuck");
  const Trace trace = tracer.interrupt();
  const auto fault = std::ranges::find_if(trace.events, [](json event) {
    return event["kernel_stack"].dump().find("filemap_fault") != std::string::npos &&
           event["stack"].dump().find("Incidents.scanIndex") != std::string::npos;
  });
  ASSERT_NE(fault, trace.events.end());
  EXPECT_EQ(fault->at("waits_on")["name"], file.path);
  EXPECT_EQ(fault->at("operation"), "page_fault");
  EXPECT_EQ(fault->at("thread")["name"], "scanner");
}

TEST_P(JvmHangs, MonitorEventsCoverPlatformThreadsAndPinnedOnesOnceEach) {
  Words seen;
  for (json event :
       trace_until_stuck({"--threshold", "90ms", "--events", "pinned,monitor_enter,monitor_wait"},
                         incident({"contend"}))
           .events) {
    if (event["monitor"]["class"] != "Incidents$Ledger" || event["ongoing"]) continue;
    seen.push_back(event["thread"].value("name", "") + " " + event.value("type", ""));
    EXPECT_EQ(event["stack_truncated"], false) << event;
    EXPECT_EQ(event.contains("carrier"), event["thread"]["name"] == "pinned");
  }
  EXPECT_THAT(seen, UnorderedElementsAre("platform monitor_enter", "pinned pinned", "pinned monitor_enter",
                                         "main monitor_wait"));
}

TEST_P(JvmHangs, PinningIsNotBlamedWithoutEvidence) {
  Child jvm(incident({"consumer"}));
  EXPECT_THAT(expect_verdict(jvm, "healthy")["diagnosis"],
              AllOf(HasSubstr("Not pinning: 0 of 2 carriers held"), HasSubstr("checked")));
  expect_never_deadlocked(incident({"healthy"}), 5);
}

}  // namespace
