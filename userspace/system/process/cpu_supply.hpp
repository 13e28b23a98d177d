// How much CPU time a process gets, and what keeps it from more.
#pragma once

#include <optional>

#include "system/process/memory.hpp"

namespace pintrace {

// All are running totals.
struct ThreadTimes {
  Nanos cpu{};
  Nanos runqueue{};  // of the waits for a CPU that have ended
  std::uint64_t runs = 0;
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
Read<CpuSupply> read_cpu_supply(Pid pid);
bool is_frozen(Pid pid);

}  // namespace pintrace
