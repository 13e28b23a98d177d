// Attaching to real programs, with the kernel's side replayed.
#include "session/processes/process_table.hpp"

#include "e2e/harness/child.hpp"
#include "runtimes/list/all_runtimes.hpp"
#include "sinks.hpp"
#include "support/replayed_kernel.hpp"

namespace pintrace {
namespace {

class ProcessTables : public testing::Test {
 protected:
  ProcessTables() { target.await_out("stuck"); }

  Summary counts() const {
    Summary summary;
    table.count(summary);
    return summary;
  }

  // As perf would tell of the target's start.
  void replay_start() {
    using Kind = ProcessChange::Kind;
    table.apply(ProcessChange{Kind::forked, monotonic_now(), pid, static_cast<Pid>(getpid()), {}, {}});
    table.apply(ProcessChange{Kind::executed, monotonic_now(), pid, 0, "incidents", {}});
    const std::vector<MapEntry> maps = read_executable_maps(pid).value();
    for (const MapEntry& entry : maps)
      table.apply(ProcessChange{Kind::mapped, monotonic_now(), pid, 0, {}, entry});
  }

  Child target{{INCIDENTS, "monitors"}};
  const Pid pid = static_cast<Pid>(target.pid());
  ReplayedKernel kernel;
  Runtimes runtimes = all_runtimes();
  ProcessTable table{{Scope::everything, {}}, runtimes, kernel};
};

TEST_F(ProcessTables, AProcessGetsItsProbesAndItsCarriersAreRegisteredTwice) {
  table.require(pid);
  EXPECT_THAT(kernel.probes, testing::ElementsAre("notable_pin_end", "carrier_start", "class_unload"));
  EXPECT_EQ(kernel.seeds.size(), 4);
  EXPECT_EQ(table.read_loads(pid).require().at(0).carriers, 2);
  EXPECT_EQ(counts().processes, 1);
  EXPECT_EQ(counts().missed, 0) << "what it did before we traced is not owed";

  table.apply(ProcessCheck{pid, monotonic_now(), std::nullopt});
  EXPECT_TRUE(table.list_traced().empty());
}

TEST_F(ProcessTables, AnAttachThatFailsIsCountedAndTriedAgain) {
  kernel.attaches_to_refuse = 2;
  table.load(pid);
  EXPECT_EQ(counts().skipped, 1);
  EXPECT_EQ(counts().processes, 0);
  await([&] {
    table.retry();
    return !kernel.seeds.empty();
  });
  EXPECT_EQ(kernel.attaches_to_refuse, 0);
  EXPECT_EQ(table.list_traced().size(), 1);
  EXPECT_EQ(counts().skipped, 1) << "the gap stays counted, once";
}

TEST_F(ProcessTables, AProcessThatWasAskedForFailsAtOnce) {
  kernel.attaches_to_refuse = 1;
  EXPECT_THAT([&] { table.require(pid); }, testing::ThrowsMessage<Error>(testing::HasSubstr("ulimit -n")));
}

TEST_F(ProcessTables, ANewProcessThatAlreadyHasCarriersIsCountedAsMissed) {
  replay_start();
  EXPECT_EQ(counts().processes, 1);
  EXPECT_EQ(counts().missed, 1);
}

TEST_F(ProcessTables, AnExecWhoseNewsWasLostIsFoundByReloading) {
  Child shell({"sh", "-c", R"(echo ready; read go; exec "$0" monitors)", INCIDENTS});
  shell.await_out("ready");
  const auto its_pid = static_cast<Pid>(shell.pid());
  kernel.followed = its_pid;
  ProcessTable listed({}, runtimes, kernel);
  listed.load(its_pid);
  shell.send_line();
  shell.await_out("stuck");
  for (int count = 0; count < 2; ++count) listed.reload();
  Summary summary;
  listed.count(summary);
  EXPECT_EQ(summary.processes, 1);
  EXPECT_EQ(summary.missed, 1);
}

TEST_F(ProcessTables, TheLoadOfADeadProcessIsAFailureAndNotAnEmptyList) {
  table.require(pid);
  EXPECT_FALSE(is_ending(pid));
  target.signal(SIGKILL);
  EXPECT_TRUE(is_ending(pid));
  target.finish();
  EXPECT_TRUE(table.read_loads(pid).has_failed());
}

}  // namespace
}  // namespace pintrace
