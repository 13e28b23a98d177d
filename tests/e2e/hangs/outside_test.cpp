// Stalls whose cause is not in the program's code.
#include <fstream>

#include "dumping.hpp"

namespace {

using Outside = Tracing;

double share_of(const json& dump, const std::string& part) {
  double total = 0;
  for (const json& time : dump.at("carrier_time")) total += time.get<double>();
  return dump["carrier_time"].at(part).get<double>() / total;
}

json expect_words(Child& target, const std::string& verdict, const std::string& words) {
  json dump = expect_verdict(target, verdict);
  EXPECT_THAT(dump["diagnosis"], HasSubstr(words));
  return dump;
}

TEST_F(Outside, OverloadOnTheOnlyCpuGetsNoMoreCarriers) {
  const CpuPriority priority;
  Child target({"taskset", "--cpu-list", "0", JAMS, "compute", "1"});
  const json dump = expect_words(target, "saturated", "no CPU is free");
  EXPECT_GT(share_of(dump, "cpu_ns"), 0.5);
}

// A test cannot free a CPU, so the dump gets a /proc/stat in which the second idles, or none does.
TEST_F(Outside, OverloadGetsMoreCarriersOnlyWhileACpuIsFree) {
  const CpuPriority priority;
  Child target({"taskset", "--cpu-list", "0,1", JAMS, "compute", "1"});
  target.await_out("stuck");
  const std::string totals = scratch / "stat";
  const Words with_totals{"unshare", "--mount", "sh", "-c", R"(mount --bind "$0" /proc/stat && exec "$@")",
                          totals,    PINTRACE};
  for (const bool is_free : {true, false}) {
    const auto write_totals = [&, start = std::chrono::steady_clock::now()] {
      const auto ticks = is_free ? (std::chrono::steady_clock::now() - start) * sysconf(_SC_CLK_TCK) /
                                       std::chrono::seconds(1)
                                 : 0;
      const std::string times = " 0 0 0 " + std::to_string(1'000'000 + ticks) + " 0 0 0 0 0 0\n";
      // In place, and always of one length, so that it is never found empty.
      std::fstream(totals) << "cpu " << times << "cpu0 0 0 0 0 0 0 0 0 0 0\ncpu1" << times;
    };
    std::ofstream(totals).close();
    write_totals();
    Child tracer(dump_command(target.pid_text(), kJsonDump, with_totals));
    await([&] { return write_totals(), tracer.has_ended(); });
    const json dump = finish_dump(tracer, target);
    EXPECT_EQ(dump["verdict"], "saturated");
    EXPECT_THAT(dump["diagnosis"], HasSubstr(is_free ? "so add carriers" : "no CPU is free"));
  }
}

TEST_F(Outside, ACrowdedMachineIsNotOverload) {
  const Child hog({"taskset", "--cpu-list", "0", "sh", "-c", "while :; do :; done"});
  Child target({"taskset", "--cpu-list", "0", "nice", "-n", "10", JAMS, "compute"});
  const json dump = expect_words(target, "throttled", "others on the machine take the rest");
  EXPECT_GT(share_of(dump, "runqueue_ns"), 0.5);
}

TEST_F(Outside, AQuotaIsNamed) {
  const TestGroup group("", "cpu");
  group.limit_to_a_quarter();
  Child target(group.running({JAMS, "compute"}));
  const json dump = expect_words(target, "throttled", "a quota of 0.25 CPUs");
  EXPECT_GT(share_of(dump, "runqueue_ns"), 0.5);
}

TEST_F(Outside, AFrozenProcessIsPaused) {
  const TestGroup group("", "freezer");
  Child target(group.running({JAMS, "compute"}));
  target.await_out("stuck");
  const std::shared_ptr<void> thaw(nullptr, [&](void*) { group.thaw(); });
  group.freeze();
  const json dump = expect_words(target, "paused", "frozen with its control group");
  EXPECT_GT(share_of(dump, "paused_ns"), 0.9);
}

TEST_F(Outside, AStoppedProcessIsPausedAndNotBlocked) {
  Child target({INCIDENTS, "spin"});
  target.await_out("stuck");
  target.suspend();
  const json dump = expect_words(target, "paused", "kill -CONT " + target.pid_text());
  EXPECT_THAT(dump["pins"], testing::IsEmpty());
  EXPECT_EQ(Tracer({"--threshold", "0", "-d", "10ms", "-p", target.pid_text()}).result().total(), 0);
}

class OutsideJvm : public Jvms, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(Jdk, OutsideJvm, testing::Values(21, 25), testing::PrintToStringParamName());

TEST_P(OutsideJvm, AFullHeapIsAPauseAndMoreHeapEndsIt) {
  const CpuPriority priority;
  const auto with_heap = [&](const Words& flags) {
    return java(GetParam(), "Jams", flags) + Words{"full-heap", "virtual"};
  };
  {
    Child jvm(with_heap({"-XX:+UseSerialGC", "-Xmx64m"}));
    const json dump = expect_words(jvm, "paused", "The garbage collector had every thread stopped for");
    EXPECT_THAT(dump["diagnosis"], HasSubstr("the largest group is"));
    EXPECT_THAT(dump["advice"], HasSubstr("-Xmx"));
    EXPECT_GT(share_of(dump, "paused_ns"), 0.3);
  }
  Child jvm(with_heap({"-XX:+UseSerialGC", "-Xms2g", "-Xmx2g"}));
  expect_verdict(jvm, "healthy");
}

TEST_P(OutsideJvm, OneFullCollectionAfterAnotherIsAPauseOnOneCpuToo) {
  const Words on_one_cpu{"taskset", "--cpu-list", "0"};
  Child jvm(on_one_cpu + java(GetParam(), "Jams", {"-XX:+UseG1GC", "-XX:ParallelGCThreads=4"}) +
            Words{"collect", "virtual"});
  jvm.await_out("stuck");
  Child tracer(dump_command(jvm.pid_text(), {"-f", "json"}, on_one_cpu + Words{PINTRACE}));
  EXPECT_EQ(tracer.finish(), 1);
  EXPECT_THAT(json::parse(tracer.out())["diagnosis"],
              testing::ContainsRegex("collector had every thread stopped for ([5-9][0-9]|100)%"));
}

}  // namespace
