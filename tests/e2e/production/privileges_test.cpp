// The smallest sets of capabilities work, and with any less, pintrace names what it lacks.
#include <sys/syscall.h>

#include <set>

#include "harness/java.hpp"
#include "support/production.hpp"
#include "system/process/privileges.hpp"

namespace {

using testing::StartsWith;

using Privileges = OrdinaryUsers;

Words without(Words capabilities, const std::string& dropped) {
  std::erase(capabilities, dropped);
  return capabilities;
}

std::string name_of(std::string capability) {
  std::ranges::transform(capability, capability.begin(), toupper);
  return "CAP_" + capability;
}

// The machine's own settings may ask for more than the least. The guest's tests try each of those.
Words least_without_probes() {
  const bool paranoid = std::stoi(pintrace::kernel_setting("/proc/sys/kernel/perf_event_paranoid")) > 2;
  return paranoid ? Words{"sys_admin"} : Words{"bpf", "perfmon"};
}

TEST_F(Privileges, AnOwnProcessNeedsOneCapability) {
  expect_to_see_a_hang(pintrace_with({"sys_admin"}), kOperator);
  expect_to_refuse_a_hang(pintrace_with({}), kOperator, "tracing needs CAP_BPF and CAP_PERFMON");
  expect_to_refuse_a_hang(pintrace_with({"bpf"}), kOperator, "tracing needs CAP_PERFMON");
  expect_to_refuse_a_hang(pintrace_with({"perfmon"}), kOperator, "tracing needs CAP_BPF");
}

// Which of the two it is depends on the kernel, but the doctor must know.
TEST_F(Privileges, BpfAndPerfmonEitherSufficeForProbesOrAreRefusedByName) {
  const Words pintrace = pintrace_with({"bpf", "perfmon"});
  Child doctor(pintrace + Words{"doctor"});
  doctor.finish();
  if (doctor.out().find("CAP_SYS_ADMIN") == std::string::npos) {
    expect_to_see_a_hang(pintrace, kOperator);
  } else {
    expect_to_refuse_a_hang(pintrace, kOperator, "needs CAP_SYS_ADMIN");
  }
}

TEST_F(Privileges, AnotherUsersProcessNeedsPtraceToo) {
  expect_to_see_a_hang(pintrace_with({"sys_admin", "sys_ptrace"}), kService);
  expect_to_refuse_a_hang(pintrace_with({"sys_admin"}), kService, "needs CAP_SYS_PTRACE");
}

TEST_F(Privileges, AProgramThatOnlyItsUserMayReadNeedsOneMore) {
  run({"chown", std::to_string(kService), scenarios});
  std::filesystem::permissions(scenarios, std::filesystem::perms::owner_all);
  expect_to_see_a_hang(pintrace_with({"sys_admin", "sys_ptrace", "dac_read_search"}), kService);
  expect_to_refuse_a_hang(pintrace_with({"sys_admin", "sys_ptrace"}), kService,
                          "without CAP_DAC_READ_SEARCH");
}

TEST_F(Privileges, ADeletedProgramNeedsNoMore) {
  Child target(as_user(kService) + Words{scenarios, "stuck"});
  target.await_out("pinned");
  std::filesystem::remove(scenarios);
  const Trace trace =
      TracerVia(pintrace_with({"sys_admin", "sys_ptrace"}), {"-d", "1ms", "-p", target.pid_text()}).result();
  EXPECT_THAT(functions_of(trace.events.at(0)), Contains("stuck_here"));
}

TEST_F(Privileges, ADeletedLibraryNeedsWhatOpensMappedFiles) {
  const std::string library = copy_to(PLAIN_FIBERS, scratch / "fibers.so");
  Child target(as_user(kService) + Words{copy_to(LATE_LOADER, scratch / "loader"), library});
  await_sleep(target);
  std::filesystem::remove(library);
  const Words options{"-p", target.pid_text()};
  if (least_without_probes().front() == "bpf")
    expect_refusal(pintrace_with({"bpf", "perfmon", "sys_ptrace"}) + options,
                   "without CAP_CHECKPOINT_RESTORE");
  expect_refusal(pintrace_with({"sys_admin", "sys_ptrace"}) + options, "without CAP_DAC_READ_SEARCH");
  TracerVia(pintrace_with({"sys_admin", "sys_ptrace", "dac_read_search"}), options)
      .await_out("wait_for_disk");
}

TEST_F(Privileges, ADumpNeedsNoProbes) {
  for (const int owner : {kOperator, kService}) {
    Child target(as_user(owner) + Words{scenarios, "stuck"});
    target.await_out("pinned");
    const Words needed = least_without_probes() + (owner == kService ? Words{"sys_ptrace"} : Words{});
    const Words dump = dump_command(target.pid_text(), kJsonDump, {});
    Child tracer(pintrace_with(needed) + dump);
    EXPECT_EQ(tracer.finish(), 1) << tracer.err();
    json taken = json::parse(tracer.out());
    EXPECT_THAT(functions_of(taken["pins"].at(0)), Contains("stuck_here"));
    EXPECT_THAT(taken["not_checked"], testing::IsEmpty());
    for (const std::string& dropped : without(needed, "sys_admin"))
      expect_refusal(pintrace_with(without(needed, dropped)) + dump, "needs " + name_of(dropped));
  }
}

TEST_F(Jvms, OneOfAnotherUserIsTracedWithoutProbes) {
  Child jvm(java(25, "Hang"));
  jvm.await_out("pinned");
  run({"objcopy", "--strip-debug", PINTRACE, scratch / "pintrace"});
  const Words needed = least_without_probes() + Words{"sys_ptrace", "dac_read_search"};
  const Trace trace =
      TracerVia(as_user(kOperator, needed) + Words{scratch / "pintrace"}, {"-d", "1ms", "-p", jvm.pid_text()})
          .result();
  // A pin that is old enough is also announced.
  std::set<std::string> threads;
  for (const json& event : trace.events) {
    threads.insert(event["thread"]["name"]);
    EXPECT_THAT(functions_of(event), Contains("Support.callBack"));
  }
  EXPECT_THAT(threads, testing::ElementsAre("holder", "victim"));
}

TEST_F(Privileges, ASecondTracerWithNoMemoryToLockSaysSo) {
  Child target(as_user(kOperator) + Words{scenarios, "stuck"});
  target.await_out("pinned");
  const Words pintrace = Words{"prlimit", "--memlock=0"} + pintrace_with({"sys_admin", "sys_ptrace"});
  const TracerVia first(pintrace, {"-p", target.pid_text()});
  expect_refusal(pintrace + Words{"-d", "1ms", "-p", target.pid_text()}, "ulimit -l");
}

TEST_F(Privileges, EveryProcessNeedsAllThree) {
  const Words needed{"sys_admin", "sys_ptrace", "dac_read_search"};
  for (const std::string& dropped : without(needed, "sys_admin"))
    expect_refusal(pintrace_with(without(needed, dropped)) + Words{"-a", "-d", "1ms"},
                   "needs " + name_of(dropped));
  // In a pid namespace, so that every process is ours.
  Child machine(Words{"unshare", "--pid", "--mount-proc", "--kill-child"} + as_user(kService) +
                Words{scenarios, "stuck"});
  machine.await_out("pinned");
  const Words inside{"nsenter", "--pid", "--mount", "--target", child_of(machine.pid_text())};
  const Trace trace = TracerVia(inside + pintrace_with(needed), {"-a", "-d", "1ms"}).result();
  EXPECT_THAT(functions_of(trace.events.at(0)), Contains("stuck_here"));
}

TEST_F(Privileges, ACommandIsTracedButGetsNoneOfThemHoweverTheyWereGranted) {
  const Words command{"--", "sh", "-c", R"(grep CapEff /proc/self/status; "$0" holds)", scenarios};
  const auto expect_to_trace = [&](const Words& pintrace, const std::string& its_capabilities) {
    TracerVia tracer(pintrace, command);
    EXPECT_THAT(functions_of(tracer.result().of_thread("holder")), Contains("taking_pool"));
    EXPECT_THAT(lines_of(tracer.err()), Contains("CapEff:\t" + its_capabilities));
  };
  expect_to_trace(pintrace_with({"sys_admin", "dac_override", "net_bind_service"}), "0000000000000400");
  run({"setcap", "cap_sys_admin=ep", scratch / "pintrace"});
  expect_to_trace(pintrace_with({}), "0000000000000000");
}

TEST_F(Privileges, ItSaysWhenACommandRunsAsRoot) {
  const auto log_of = [](const Words& pintrace) {
    Child tracer(pintrace + Words{"--", "true"});
    EXPECT_EQ(tracer.finish(), 0) << tracer.err();
    return tracer.err();
  };
  const auto says_so = HasSubstr("the command runs as root");
  EXPECT_THAT(log_of({PINTRACE}), says_so);
  EXPECT_THAT(log_of({"env", "SUDO_UID=0", "SUDO_GID=0", PINTRACE, "record", "-o", "/dev/null"}), says_so);
  EXPECT_THAT(log_of({"env", "SUDO_UID=65534", "SUDO_GID=65534", PINTRACE}), Not(says_so));
  EXPECT_THAT(log_of(pintrace_with({"sys_admin"})), Not(says_so));
}

TEST_F(Privileges, EachSystemCallThatAFilterRefusesIsNamed) {
  const std::map<std::string, int> calls{{"bpf", SYS_bpf},
                                         {"perf_event_open", SYS_perf_event_open},
                                         {"process_vm_readv", SYS_process_vm_readv},
                                         {"pidfd_open", SYS_pidfd_open},
                                         {"openat2", SYS_openat2}};
  for (const auto& [name, number] : calls) {
    const Words filtered{LAUNCHER, "refuse", std::to_string(number), PINTRACE};
    const std::string cause = "a seccomp filter refuses the system call " + name;
    expect_to_refuse_a_hang(filtered, kService, cause);
    EXPECT_THAT(doctor(filtered, 3), Contains("FAILED seccomp " + cause));
  }
  expect_to_see_a_hang({LAUNCHER, "refuse", std::to_string(SYS_ptrace), PINTRACE}, kService);
}

TEST_F(Privileges, RootInAUserNamespaceIsToldThatItIsNotEnough) {
  expect_to_refuse_a_hang({"unshare", "--map-root-user", scratch / "pintrace"}, 0, "rootless container");
}

using Doctor = OrdinaryUsers;

TEST_F(Doctor, FindsNothingWrongWithRootAndLeavesTheTargetRunning) {
  Child target({PLAIN_C});
  target.await_out("ready");
  Words lines = doctor({PINTRACE}, 0, {"-p", target.pid_text()});
  EXPECT_THAT(lines, Contains("ok runtime attached to the probes in " PLAIN_C));
  EXPECT_EQ(lines.back(), "Ready to trace.");
  lines.resize(lines.size() - 2);
  EXPECT_THAT(lines, Each(StartsWith("ok ")));
  EXPECT_EQ(target.finish(), 0);
}

TEST_F(Doctor, ListsEveryProblemAtOnceWithItsRemedy) {
  const Words no_btf{"unshare", "--mount", "sh", "-c", R"(mount -t tmpfs none /sys/kernel/btf && exec "$@")",
                     "sh"};
  EXPECT_THAT(doctor(no_btf + pintrace_with({"bpf"}), 3),
              testing::IsSupersetOf({StartsWith("FAILED BTF"), StartsWith(" to mend: mount /sys"),
                                     StartsWith("FAILED capabilities tracing needs CAP_PERFMON"),
                                     StartsWith("skipped BPF programs"), StartsWith("limited other users"),
                                     StartsWith("Not ready to trace: 2 checks failed.")}));
  EXPECT_THAT(doctor({"unshare", "--pid", "--fork", PINTRACE}, 3),
              Contains("FAILED /proc /proc does not show this pid namespace"));
}

TEST_F(Doctor, SaysWhatIsWrongWithEachProcess) {
  const std::string stripped = scratch / "strip\x1bped";
  run({"strip", "-o", stripped, PLAIN_C});
  Child nameless(as_user(kOperator) + Words{stripped});
  Child foreign(as_user(kService) + Words{stripped});
  Child plain(as_user(kOperator) + Words{"sh", "-c", "echo ready; read line"});
  for (Child* process : {&nameless, &foreign, &plain}) process->await_out("ready");
  const Words pintrace = pintrace_with({"sys_admin"});
  EXPECT_THAT(
      doctor(pintrace, 3, {"-p", foreign.pid_text(), "-p", plain.pid_text(), "-p", "4194305"}),
      AllOf(Contains(StartsWith("FAILED process")).Times(2), Contains(HasSubstr("needs CAP_SYS_PTRACE")),
            Contains(HasSubstr("has no pintrace probes")), Contains(HasSubstr("no such process"))));
  EXPECT_THAT(doctor({PINTRACE}, 0, {"-p", nameless.pid_text()}),
              Contains("limited names frames in strip\\x1bped will have addresses in place of names"));
}

}  // namespace
