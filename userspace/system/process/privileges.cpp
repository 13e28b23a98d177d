#include "system/process/privileges.hpp"

#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "base/error.hpp"

namespace pintrace {
namespace {

struct Named {
  unsigned number;
  std::string_view name;
};

constexpr auto kCapabilities = std::to_array<Named>({{CAP_SYS_ADMIN, "CAP_SYS_ADMIN"},
                                                     {CAP_BPF, "CAP_BPF"},
                                                     {CAP_PERFMON, "CAP_PERFMON"},
                                                     {CAP_SYS_PTRACE, "CAP_SYS_PTRACE"},
                                                     {CAP_DAC_READ_SEARCH, "CAP_DAC_READ_SEARCH"},
                                                     {CAP_CHECKPOINT_RESTORE, "CAP_CHECKPOINT_RESTORE"}});

// Those that a container's profile may leave out.
constexpr auto kSystemCalls = std::to_array<Named>({{SYS_bpf, "bpf"},
                                                    {SYS_perf_event_open, "perf_event_open"},
                                                    {SYS_process_vm_readv, "process_vm_readv"},
                                                    {SYS_pidfd_open, "pidfd_open"},
                                                    {SYS_openat2, "openat2"}});

// Root can lack a capability too, in a container or a service, and then sudo is no help.
Error lacking(std::string_view purpose, std::string_view capabilities) {
  return Error(fmt::format("{} needs {}; {}", purpose, capabilities,
                           geteuid() == 0 ? "grant that to the container or service, or use sudo outside it"
                                          : "grant that, or run pintrace with sudo"));
}

void require_all(std::string_view purpose, std::initializer_list<unsigned> wanted) {
  std::vector<std::string_view> missing;
  for (const auto& [number, name] : kCapabilities) {
    if (std::ranges::count(wanted, number) != 0 && !has_capability(number)) missing.push_back(name);
  }
  if (!missing.empty()) throw lacking(purpose, fmt::to_string(fmt::join(missing, " and ")));
}

bool is_in_user_namespace() {
  constexpr ino_t kInitialNamespace = 0xEFFFFFFD;
  struct stat status{};
  return stat("/proc/self/ns/user", &status) == 0 && status.st_ino != kInitialNamespace;
}

// No event can be opened with these arguments, but the kernel checks permission before it finds that out.
int error_of_opening(std::uint32_t type, std::uint64_t samples, pid_t pid) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = type;
  attributes.sample_type = samples;
  attributes.sample_regs_intr = 1;
  attributes.exclude_kernel = 1;
  attributes.config = PERF_COUNT_SW_MAX;
  return syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC) < 0 ? errno : 0;
}

void require_ptrace_enabled() {
  if (ptrace_scope() != "3") return;
  throw Error(
      "kernel.yama.ptrace_scope is 3, so nobody may read a process's memory; reboot with it at 2 or less");
}

}  // namespace

bool has_capability(unsigned capability) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) throw system_error("read our capabilities");
  const auto has = [&](unsigned one) { return (sets.at(one / 32).effective >> one % 32 & 1U) != 0; };
  // Older and wider capabilities include the ones that were split off from them.
  if (capability == CAP_DAC_READ_SEARCH) return has(capability) || has(CAP_DAC_OVERRIDE);
  return has(capability) || (capability >= CAP_PERFMON && has(CAP_SYS_ADMIN));
}

std::string describe_capabilities() {
  std::vector<std::string_view> names;
  for (const auto& [number, name] : kCapabilities) {
    const bool implied = number >= CAP_PERFMON && has_capability(CAP_SYS_ADMIN);
    if (has_capability(number) && !implied) names.push_back(name);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

void withhold_capabilities() {
  const auto lower = [](unsigned long number) {
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_LOWER, number, 0L, 0L);
  };
  for (const Named& capability : kCapabilities) lower(capability.number);
  lower(CAP_DAC_OVERRIDE);  // it may have been granted in place of CAP_DAC_READ_SEARCH
}

std::string kernel_setting(const std::string& path) {
  std::string value;
  std::getline(std::ifstream(path), value);
  return value;
}

std::string ptrace_scope() { return kernel_setting("/proc/sys/kernel/yama/ptrace_scope"); }

void require_btf() {
  if (access("/sys/kernel/btf/vmlinux", R_OK) == 0) return;
  throw Error(
      "this kernel has no BTF (/sys/kernel/btf/vmlinux); mount /sys, or boot Linux 5.15 or later built with "
      "CONFIG_DEBUG_INFO_BTF");
}

void require_capabilities() {
  if (is_in_user_namespace()) {
    throw Error(
        "capabilities in a user namespace, as in a rootless container, do not allow BPF; run pintrace on the "
        "host, or in a container without a user namespace");
  }
  require_all("tracing", {CAP_BPF, CAP_PERFMON});
}

void require_system_calls() {
  for (const auto& [number, name] : kSystemCalls) {
    // Each of them refuses these arguments, with another error.
    if (syscall(number, -1L, 0L, 0L, 0L, 0L, -1L) >= 0 || (errno != EPERM && errno != ENOSYS)) continue;
    const int error = errno;
    if (prctl(PR_GET_SECCOMP) > 0) {
      throw Error(fmt::format(
          "a seccomp filter refuses the system call {}; allow it in the profile of the container or service",
          name));
    }
    if (error == ENOSYS)
      throw Error(
          fmt::format("this kernel lacks the system call {}; boot Linux 5.15 or later with it", name));
  }
}

void require_perf_events() {
  if (error_of_opening(PERF_TYPE_SOFTWARE, 0, -1) != EACCES) return;
  // Debian's kernels have a level at which CAP_PERFMON is not enough.
  const std::string level = kernel_setting("/proc/sys/kernel/perf_event_paranoid");
  if (!has_capability(CAP_SYS_ADMIN) && std::strtol(level.c_str(), nullptr, 10) > 2)
    throw lacking(fmt::format("with kernel.perf_event_paranoid at {}, not 2, tracing", level),
                  "CAP_SYS_ADMIN");
  throw Error("a security module refuses perf events; allow them in the SELinux or AppArmor policy");
}

// By trial, since securityfs is not mounted in a container. The level that forbids sampling the kernel's
// registers is the one that forbids BPF to read its memory.
void require_no_lockdown() {
  if (error_of_opening(PERF_TYPE_SOFTWARE, PERF_SAMPLE_REGS_INTR, -1) != EPERM) return;
  throw Error(
      "the kernel is in lockdown at the level confidentiality, where BPF may not read its memory; boot with "
      "lockdown=integrity");
}

void require_access_to_all_processes() {
  require_ptrace_enabled();
  require_all("tracing other users' processes, as -a does,", {CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH});
}

void require_privileges(bool all_processes) {
  require_btf();
  require_capabilities();
  require_system_calls();
  require_perf_events();
  require_no_lockdown();
  if (all_processes) require_access_to_all_processes();
}

// CAP_PERFMON was enough until a fix of 2025, which stable kernels have too, so the version does not tell.
void require_user_probes() {
  const std::string type = kernel_setting("/sys/bus/event_source/devices/uprobe/type");
  if (type.empty())
    throw Error("this kernel has no user probes; mount /sys, or boot one built with CONFIG_UPROBE_EVENTS");
  if (!has_capability(CAP_SYS_ADMIN) &&
      error_of_opening(static_cast<std::uint32_t>(std::stoul(type)), 0, 0) == EACCES)
    throw lacking("on this kernel, tracing a program with probes, unlike a JVM,", "CAP_SYS_ADMIN");
}

void require_memory_access(Pid pid) {
  char byte = 0;
  const iovec local{&byte, 1};
  const iovec nowhere{nullptr, 1};
  if (process_vm_readv(static_cast<pid_t>(pid), &local, 1, &nowhere, 1, 0) >= 0 || errno == EFAULT ||
      errno == ESRCH)
    return;
  require_capabilities();
  require_system_calls();
  require_ptrace_enabled();
  const std::string scope = ptrace_scope();
  const std::string setting =
      scope.empty() || scope == "0" ? "" : fmt::format("with kernel.yama.ptrace_scope at {}, ", scope);
  require_all(fmt::format("{}reading the memory of process {}", setting, pid), {CAP_SYS_PTRACE});
  throw Error(
      fmt::format("a security module keeps us from the memory of process {}; allow ptrace in the SELinux or "
                  "AppArmor policy",
                  pid));
}

}  // namespace pintrace
