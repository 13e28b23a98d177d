#include "system/process/cpu_supply.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <sstream>

#include "system/process/control_group.hpp"
#include "system/process/group_mount.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

// Without a limit, version 2 has "max" for its quota, and version 1 has -1. A group of version 2 has no such
// file unless the controller is enabled for it.
std::optional<CpuQuota> quota_in(const GroupFiles& group) {
  std::string limit = group.read("cpu.max").or_if_absent("");
  if (limit.empty())
    limit =
        group.read("cpu.cfs_quota_us").or_if_absent("") + group.read("cpu.cfs_period_us").or_if_absent("");
  double quota = 0, period = 0;
  if (!(std::istringstream(limit) >> quota >> period) || quota <= 0 || period <= 0) return std::nullopt;
  return CpuQuota{quota / period, keyed_number(group.read("cpu.stat").require(), "nr_throttled").require()};
}

Read<std::vector<CpuQuota>> read_quotas(Pid pid) {
  return try_read([&] {
    std::vector<CpuQuota> quotas;
    for (const GroupFiles& group : find_groups_of_controller(pid, "cpu").or_if_absent({})) {
      if (const auto quota = quota_in(group)) quotas.push_back(*quota);
    }
    return quotas;
  });
}

// A group says so also if it is frozen with one further out. The root of a hierarchy has no such file.
Read<bool> read_frozen_in(Pid pid, std::string_view hierarchy, std::string_view file, std::string_view sign) {
  const auto groups = find_groups(pid, hierarchy);
  // Were that group frozen, we would be too.
  if (groups.has_failed()) return shares_group_with_us(pid, hierarchy) ? Read<bool>(false) : Failed();
  if (!groups || groups->empty()) return false;
  return try_read(
      [&] { return groups->front().read(file).or_if_absent("").find(sign) != std::string::npos; });
}

Read<Nanos> idle_time_of(const cpu_set_t& cpus) {
  std::ifstream totals("/proc/stat");
  std::string line;
  if (!std::getline(totals, line)) return Failed();
  std::int64_t ticks = 0;
  while (std::getline(totals, line) && line.starts_with("cpu")) {
    std::size_t cpu = 0;
    std::int64_t user = 0, nice = 0, system = 0, idle = 0, input = 0;
    if (!(std::istringstream(line.substr(3)) >> cpu >> user >> nice >> system >> idle >> input))
      return Failed();
    if (CPU_ISSET(cpu, &cpus)) ticks += idle + input;
  }
  return ticks * (Nanos(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK));
}

}  // namespace

Read<ThreadTimes> read_thread_times(Pid pid, Pid tid) {
  Nanos::rep cpu = 0, runqueue = 0;
  if (!(std::ifstream(proc_path(pid, fmt::format("task/{}/schedstat", tid))) >> cpu >> runqueue))
    return Failed();
  return ThreadTimes{Nanos(cpu), Nanos(runqueue)};
}

Read<CpuSupply> read_cpu_supply(Pid pid) {
  clockid_t clock = 0;
  timespec used{};
  cpu_set_t cpus{};
  if (clock_getcpuclockid(static_cast<pid_t>(pid), &clock) != 0 || clock_gettime(clock, &used) != 0 ||
      sched_getaffinity(static_cast<pid_t>(pid), sizeof cpus, &cpus) != 0)
    return Failed();
  const auto idle = idle_time_of(cpus);
  auto quotas = read_quotas(pid);
  if (!idle || !quotas) return Failed();
  return CpuSupply{std::chrono::seconds(used.tv_sec) + Nanos(used.tv_nsec),
                   static_cast<std::uint32_t>(CPU_COUNT(&cpus)), *idle, *std::move(quotas)};
}

// Either version can freeze a process, and version 2 needs no controller for that.
Read<bool> read_frozen(Pid pid) {
  const auto in_first = read_frozen_in(pid, "freezer", "freezer.state", "FROZEN");
  const auto in_second = read_frozen_in(pid, kUnifiedHierarchy, "cgroup.events", "frozen 1");
  if (in_first == true || in_second == true) return true;
  return in_first && in_second ? Read<bool>(false) : Failed();
}

bool can_read_control_groups(Pid pid) { return read_frozen(pid) && read_quotas(pid); }

}  // namespace pintrace
