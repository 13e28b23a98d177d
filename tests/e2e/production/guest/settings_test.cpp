// Settings of the kernel that stand in pintrace's way. Some cannot be undone, so the order matters.
#include <fstream>

#include "../support/production.hpp"

namespace {

using testing::StartsWith;

class KernelSettings : public OrdinaryUsers {
 protected:
  void SetUp() override {
    ASSERT_NE(std::getenv("PINTRACE_DISPOSABLE_MACHINE"), nullptr) << "run scripts/test-guest.sh instead";
    OrdinaryUsers::SetUp();
  }

  static void set(const std::string& path, const std::string& value) {
    ASSERT_TRUE(std::ofstream(path) << value << std::flush) << path;
  }
};

TEST_F(KernelSettings, DebiansPerfEventParanoidAsksForMoreThanPerfmon) {
  set("/proc/sys/kernel/perf_event_paranoid", "3");
  expect_to_refuse_a_hang(pintrace_with({"bpf", "perfmon"}), kOperator,
                          "with kernel.perf_event_paranoid at 3, not 2, tracing needs CAP_SYS_ADMIN");
  EXPECT_THAT(doctor(pintrace_with({"bpf", "perfmon"}), 3), Contains(StartsWith("FAILED perf events")));
  expect_to_see_a_hang(pintrace_with({"sys_admin"}), kOperator);
  set("/proc/sys/kernel/perf_event_paranoid", "2");
  EXPECT_THAT(doctor(pintrace_with({"bpf", "perfmon"}), 0), Contains(StartsWith("ok BPF programs")));
}

TEST_F(KernelSettings, APtraceScopeGuardsEvenTheUsersOwnProcesses) {
  set("/proc/sys/kernel/yama/ptrace_scope", "1");
  expect_to_refuse_a_hang(pintrace_with({"sys_admin"}), kOperator,
                          "with kernel.yama.ptrace_scope at 1, reading");
  expect_to_see_a_hang(pintrace_with({"sys_admin", "sys_ptrace"}), kOperator);
  EXPECT_EQ(TracerVia(pintrace_with({"sys_admin"}), {"--", scenarios, "holds"}).result().total(), 1);
}

TEST_F(KernelSettings, LockdownForIntegrityDoesNoHarm) {
  set("/sys/kernel/security/lockdown", "integrity");
  expect_to_see_a_hang({PINTRACE}, kService);
}

TEST_F(KernelSettings, ThePtraceScopeThatStopsEvenRootIsNamed) {
  set("/proc/sys/kernel/yama/ptrace_scope", "3");
  expect_to_refuse_a_hang({PINTRACE}, kService, "kernel.yama.ptrace_scope is 3");
  expect_refusal({PINTRACE, "-a", "-d", "1ms"}, "kernel.yama.ptrace_scope is 3");
}

TEST_F(KernelSettings, LockdownForConfidentialityIsNamedEvenWithoutSecurityfs) {
  set("/sys/kernel/security/lockdown", "confidentiality");
  run({"umount", "/sys/kernel/security"});
  expect_refusal({PINTRACE, "-a", "-d", "1ms"}, "the kernel is in lockdown");
  EXPECT_THAT(doctor({PINTRACE}, 3), Contains(" to mend: boot with lockdown=integrity"));
}

}  // namespace
