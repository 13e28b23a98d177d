// Stalls whose cause is not in the program's code.
#include <fstream>

#include "dumping.hpp"

namespace {

namespace fs = std::filesystem;
using Outside = Tracing;

// Of version 1 if that has the controller, and else of version 2. It must outlive its processes.
class OwnGroup {
 public:
  explicit OwnGroup(const std::string& controller) {
    Child mounts(
        {"findmnt", "--noheadings", "--types", "cgroup", "--options", controller, "--output", "target"});
    is_version_1_ = mounts.finish() == 0;
    const std::string mount =
        is_version_1_ ? mounts.out()
                      : run({"findmnt", "--noheadings", "--types", "cgroup2", "--output", "target"});
    folder_ = fs::path(lines_of(mount).at(0)) / ("pintrace-test-" + std::to_string(getpid()));
    fs::create_directory(folder_);
  }
  OwnGroup(const OwnGroup&) = delete;
  OwnGroup& operator=(const OwnGroup&) = delete;
  ~OwnGroup() { rmdir(folder_.c_str()); }

  void add(const Child& process) const { set("cgroup.procs", process.pid_text()); }
  void limit_to_a_quarter() const {
    is_version_1_ ? set("cpu.cfs_quota_us", "25000") : set("cpu.max", "25000 100000");
  }
  void freeze(bool frozen) const {
    is_version_1_ ? set("freezer.state", frozen ? "FROZEN" : "THAWED")
                  : set("cgroup.freeze", frozen ? "1" : "0");
  }

 private:
  void set(const std::string& file, const std::string& value) const {
    if (!(std::ofstream(folder_ / file) << value << std::flush))
      skip_test("this test needs to write " + file + " in a control group");
  }

  fs::path folder_;
  bool is_version_1_ = false;
};

double share_of(const json& dump, const std::string& part) {
  double total = 0;
  for (const json& time : dump.at("carrier_time")) total += time.get<double>();
  return dump["carrier_time"].at(part).get<double>() / total;
}

json await_words(Child& target, const std::string& words) {
  json dump = await_dump(
      target, [&](json& taken) { return taken.value("diagnosis", "").find(words) != std::string::npos; });
  EXPECT_THAT(dump["diagnosis"], HasSubstr(words));
  return dump;
}

// In seconds, summed over the CPUs.
double idle_time() {
  double uptime = 0, idle = 0;
  std::ifstream("/proc/uptime") >> uptime >> idle;
  return idle;
}

TEST_F(Outside, OverloadOnTheOnlyCpuGetsNoMoreCarriers) {
  Child target({"taskset", "--cpu-list", "0", JAMS, "compute", "1"});
  const json dump = await_words(target, "no CPU is free");
  EXPECT_EQ(dump["verdict"], "saturated");
  EXPECT_GT(share_of(dump, "cpu_ns"), 0.5);
}

// A test cannot free a CPU, so it measures whether one is.
TEST_F(Outside, OverloadGetsMoreCarriersOnlyWhileACpuIsFree) {
  Child target({JAMS, "compute", "1"});
  target.await_out("stuck");
  await([&] {
    const auto start = std::chrono::steady_clock::now();
    const double before = idle_time();
    const std::string sentence = dump_of(target)["diagnosis"];
    const std::chrono::duration<double> span = std::chrono::steady_clock::now() - start;
    const bool is_free = idle_time() - before > span.count() / 4;
    return sentence.find(is_free ? "so add carriers" : "no CPU is free") != std::string::npos;
  });
}

TEST_F(Outside, ACrowdedMachineIsNotOverload) {
  const Child hog({"taskset", "--cpu-list", "0", "sh", "-c", "while :; do :; done"});
  Child target({"taskset", "--cpu-list", "0", "nice", "-n", "10", JAMS, "compute"});
  const json dump = await_words(target, "others on the machine take the rest");
  EXPECT_EQ(dump["verdict"], "throttled");
  EXPECT_GT(share_of(dump, "runqueue_ns"), 0.5);
}

TEST_F(Outside, AQuotaIsNamed) {
  const OwnGroup group("cpu");
  Child target({JAMS, "compute"});
  group.add(target);
  group.limit_to_a_quarter();
  const json dump = await_words(target, "a quota of 0.25 CPUs");
  EXPECT_EQ(dump["verdict"], "throttled");
  EXPECT_GT(share_of(dump, "runqueue_ns"), 0.5);
}

TEST_F(Outside, AFrozenProcessIsPaused) {
  const OwnGroup group("freezer");
  Child target({JAMS, "compute"});
  target.await_out("stuck");
  group.add(target);
  // Version 1 would not let a frozen process be killed.
  const std::shared_ptr<void> thaw(nullptr, [&](void*) { group.freeze(false); });
  group.freeze(true);
  const json dump = await_words(target, "frozen with its control group");
  EXPECT_EQ(dump["verdict"], "paused");
  EXPECT_GT(share_of(dump, "paused_ns"), 0.9);
}

TEST_F(Outside, AStoppedProcessIsPausedAndNotBlocked) {
  Child target({INCIDENTS, "spin"});
  target.await_out("stuck");
  target.signal(SIGSTOP);
  const json dump = await_words(target, "kill -CONT " + target.pid_text());
  EXPECT_EQ(dump["verdict"], "paused");
  EXPECT_THAT(dump["pins"], testing::IsEmpty());
  EXPECT_EQ(Tracer({"--threshold", "0", "-d", "10ms", "-p", target.pid_text()}).result().total(), 0);
}

class OutsideJvm : public Jvms, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(Jdk, OutsideJvm, testing::Values(21, 25), testing::PrintToStringParamName());

TEST_P(OutsideJvm, AFullHeapIsAPauseAndMoreHeapEndsIt) {
  const auto with_heap = [&](const Words& flags) {
    return java(GetParam(), "Jams", flags) + Words{"full-heap", "virtual"};
  };
  {
    Child jvm(with_heap({"-XX:+UseSerialGC", "-Xmx64m"}));
    const json dump = await_words(jvm, "The garbage collector had every thread stopped for");
    EXPECT_EQ(dump["verdict"], "paused");
    EXPECT_THAT(dump["diagnosis"], HasSubstr("the largest group is"));
    EXPECT_THAT(dump["advice"], HasSubstr("-Xmx"));
    EXPECT_GT(share_of(dump, "paused_ns"), 0.3);
  }
  Child jvm(with_heap({"-XX:+UseSerialGC", "-Xms2g", "-Xmx2g"}));
  EXPECT_PRED1(is_sound, await_dump(jvm, is_sound));
}

TEST_P(OutsideJvm, OneFullCollectionAfterAnotherIsAPauseOnOneCpuToo) {
  const Words on_one_cpu{"taskset", "--cpu-list", "0"};
  Child jvm(on_one_cpu + java(GetParam(), "Jams", {"-XX:+UseG1GC", "-XX:ParallelGCThreads=4"}) +
            Words{"collect", "virtual"});
  jvm.await_out("stuck");
  Child tracer(on_one_cpu + Words{PINTRACE, "dump", "-f", "json", "-p", jvm.pid_text()});
  EXPECT_EQ(tracer.finish(), 1);
  EXPECT_THAT(json::parse(tracer.out())["diagnosis"],
              testing::ContainsRegex("collector had every thread stopped for ([5-9][0-9]|100)%"));
}

}  // namespace
