// What the kernel knows of a process that its memory does not tell. Each source has a file of its own.
#pragma once

#include <memory>
#include <set>

#include "evidence/held_clock.hpp"
#include "evidence/thread_ids.hpp"
#include "model/evidence.hpp"
#include "system/kernel/process_tables.hpp"
#include "system/process/cpu_supply.hpp"

namespace pintrace {

// Running totals.
struct CpuReading {
  Nanos time{};
  std::map<Pid, ThreadTimes> threads;
  Read<CpuSupply> supply = Failed();
  HeldClock::Reading held;
  std::set<Pid> skipped{};  // the threads that were not read
  std::optional<std::uint64_t> writes{};
};

// For the dump thread.
class KernelSources {
 public:
  KernelSources(const ProcessEvidence& process, ProcessTables tables, std::shared_ptr<const HeldClock> clock)
      : pid_(process.pid),
        ids_(process.pid, process.namespace_pid.has_value()),
        tables_(std::move(tables)),
        clock_(std::move(clock)) {}

  // Adds all that the kernel has to a runtime's snapshot.
  void complete(Snapshot& snapshot, const ProcessEvidence& process);

  [[nodiscard]] CpuReading read_cpu(const std::set<Pid>& unwanted = {}) const;
  // The same, but without those threads of the last reading that have turned out to be the runtime's own.
  CpuReading read_cpu_again(const CpuReading& last, const Snapshot& snapshot);
  // Without its pauses.
  Usage usage_between(const CpuReading& first, const CpuReading& last, const Snapshot& snapshot);
  [[nodiscard]] Stop stop() const;
  [[nodiscard]] HeldClock::Reading held() const { return clock_->read(); }

 private:
  Pid pid_;
  ThreadIds ids_;
  ProcessTables tables_;
  std::shared_ptr<const HeldClock> clock_;
};

}  // namespace pintrace
