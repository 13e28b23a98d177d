#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/utsname.h>

#include "commands/doctor/checks.hpp"
#include "system/kernel/bpf_kernel.hpp"
#include "system/process/privileges.hpp"

namespace pintrace {
namespace {

std::string check_release() {
  utsname names{};
  uname(&names);
  return fmt::format("Linux {} on {}", std::data(names.release), std::data(names.machine));
}

std::string check_features() {
  const KernelTypes types;
  require_features(types);
  const std::vector<std::string> limits = KernelFeatures::of(types).limits();
  return limits.empty() ? "it has all that pintrace uses"
                        : fmt::format("it has all that pintrace needs; {}", fmt::join(limits, "; "));
}

std::string check_btf() {
  require_btf();
  return "the kernel describes its types";
}

std::string check_proc() {
  constexpr std::uint32_t kInitialNamespace = 0xEFFFFFFC;
  return own_pid_namespace() == kInitialNamespace ? "shows every process of the machine"
                                                  : "shows only this pid namespace, and those inside it";
}

std::string check_capabilities() {
  require_capabilities();
  return describe_capabilities();
}

std::string check_system_calls() {
  require_system_calls();
  return prctl(PR_GET_SECCOMP) > 0 ? "the filter allows the system calls that pintrace needs" : "no filter";
}

std::string check_perf_events() {
  require_perf_events();
  return "allowed, with kernel.perf_event_paranoid at " +
         kernel_setting("/proc/sys/kernel/perf_event_paranoid");
}

std::string check_lockdown() {
  require_no_lockdown();
  return "BPF may read the kernel's memory";
}

std::string load_programs(bool verbose) {
  KernelSettings settings;
  settings.follow_children = true;
  settings.kinds = ~0U;
  settings.busy_threshold = std::chrono::milliseconds(100);
  settings.verbose = verbose;
  const BpfKernel kernel(settings);
  return "loaded, and attached to the scheduler";
}

std::string check_user_probes() {
  require_user_probes();
  return "allowed";
}

std::string check_other_users() {
  require_access_to_all_processes();
  const std::string scope = ptrace_scope();
  return "their processes can be read" + (scope.empty() ? "" : ", with kernel.yama.ptrace_scope at " + scope);
}

}  // namespace

bool check_machine(Findings& findings, bool verbose) {
  const auto examine_if = [&](bool possible, std::string_view subject, Health if_refused, const auto& check) {
    if (possible) return findings.examine(subject, if_refused, check);
    findings.skip(subject);
    return false;
  };
  findings.examine("kernel", Health::limited, check_release);
  examine_if(findings.examine("BTF", Health::failed, check_btf), "features", Health::failed, check_features);
  findings.examine("/proc", Health::failed, check_proc);
  const bool capable = findings.examine("capabilities", Health::failed, check_capabilities);
  const bool unfiltered = findings.examine("seccomp", Health::failed, check_system_calls);
  const bool has_perf = examine_if(unfiltered, "perf events", Health::failed, check_perf_events);
  examine_if(has_perf, "lockdown", Health::failed, check_lockdown);
  const bool loaded = examine_if(findings.count(Health::failed) == 0, "BPF programs", Health::failed,
                                 [&] { return load_programs(verbose); });
  examine_if(capable && has_perf, "user probes", Health::limited, check_user_probes);
  findings.examine("other users", Health::limited, check_other_users);
  return loaded;
}

}  // namespace pintrace
