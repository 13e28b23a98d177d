#include "system/process/cpu_supply.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <ctime>
#include <fstream>
#include <sstream>

#include "system/process/control_group.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

// In a file whose lines are a key and a number.
std::optional<std::uint64_t> keyed_number(const std::string& path, std::string_view wanted) {
  std::ifstream file(path);
  std::string key;
  for (std::uint64_t number = 0; file >> key >> number;) {
    if (key == wanted) return number;
  }
  return std::nullopt;
}

// Without a limit, version 2 has "max" for its quota, and version 1 has -1.
std::optional<CpuQuota> quota_in(const std::string& folder) {
  double quota = 0, period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  const auto reached =
      quota > 0 && period > 0 ? keyed_number(folder + "/cpu.stat", "nr_throttled") : std::nullopt;
  return reached ? std::optional(CpuQuota{quota / period, *reached}) : std::nullopt;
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
  std::uint64_t runs = 0;
  if (!(std::ifstream(proc_path(pid, fmt::format("task/{}/schedstat", tid))) >> cpu >> runqueue >> runs))
    return Failed();
  return ThreadTimes{Nanos(cpu), Nanos(runqueue), runs};
}

Read<CpuSupply> read_cpu_supply(Pid pid) {
  clockid_t clock = 0;
  timespec used{};
  cpu_set_t cpus{};
  if (clock_getcpuclockid(static_cast<pid_t>(pid), &clock) != 0 || clock_gettime(clock, &used) != 0 ||
      sched_getaffinity(static_cast<pid_t>(pid), sizeof cpus, &cpus) != 0)
    return Failed();
  const auto idle = idle_time_of(cpus);
  if (!idle) return Failed();
  CpuSupply supply{std::chrono::seconds(used.tv_sec) + Nanos(used.tv_nsec),
                   static_cast<std::uint32_t>(CPU_COUNT(&cpus)),
                   *idle,
                   {}};
  for (const std::string& folder : control_folders(pid, "cpu")) {
    if (const auto quota = quota_in(folder)) supply.quotas.push_back(*quota);
  }
  return supply;
}

// A group says so also if it is frozen with one further out. Version 2 needs no controller for that.
bool is_frozen(Pid pid) {
  for (const std::string_view controller : {"freezer", ""}) {
    const std::vector<std::string> folders = control_folders(pid, controller);
    if (folders.empty()) continue;
    std::string state;
    std::ifstream(folders.front() + "/freezer.state") >> state;
    if (state == "FROZEN" || keyed_number(folders.front() + "/cgroup.events", "frozen") == 1U) return true;
  }
  return false;
}

}  // namespace pintrace
