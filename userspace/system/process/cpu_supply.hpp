// How much CPU time a process gets, and what keeps it from more.
#pragma once

#include <optional>

#include "system/process/memory.hpp"

namespace pintrace {

// All are running totals.
struct ThreadTimes {
  Nanos cpu{};
  Nanos runqueue{};  // of the waits for a CPU that have ended
};

struct CpuQuota {
  double cpus = 0;
  std::uint64_t times_reached = 0;  // a running total
};

struct CpuSupply {
  Nanos used{};                  // by all its threads so far
  std::uint32_t cpus = 0;        // that it may run on
  Nanos idle{};                  // of those so far
  std::vector<CpuQuota> quotas;  // of its control groups
};

Read<ThreadTimes> read_thread_times(Pid pid, Pid tid);
// These two fail if the process's control groups are out of reach.
Read<CpuSupply> read_cpu_supply(Pid pid);
Read<bool> read_frozen(Pid pid);
bool can_read_control_groups(Pid pid);

}  // namespace pintrace
