// The CPU time that a process gets and waits for, and whether it is stopped.
#include <algorithm>

#include "base/top_of.hpp"
#include "evidence/kernel_sources.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostTimedThreads = 4096;

// Whether it is an OS thread with code of the program's, and no carrier.
bool runs_program(const Actor& thread, const Snapshot& snapshot) {
  const Stack& stack = *snapshot.places[thread.place]->stack;
  return thread.activity == Activity::os_thread && thread.own_tid != 0 && thread.pool == 0 &&
         (stack.truncated || !stack.frames.empty());
}

}  // namespace

CpuReading KernelSources::read_cpu_again(const CpuReading& last, const Snapshot& snapshot) {
  std::set<Pid> unwanted = last.skipped;
  for (const auto& [tid, times] : last.threads) unwanted.insert(tid);
  for (const CarrierState& carrier : snapshot.carriers) unwanted.erase(ids_.tid_of(carrier.own_tid));
  for (const Actor& thread : snapshot.actors) {
    if (runs_program(thread, snapshot)) unwanted.erase(ids_.tid_of(thread.own_tid));
  }
  unwanted.erase(pid_);  // or a reading might have no thread, like one that has failed
  return read_cpu(unwanted);
}

CpuReading KernelSources::read_cpu(const std::set<Pid>& unwanted) const {
  CpuReading reading{monotonic_now(), {}, read_cpu_supply(pid_), clock_->read()};
  reading.writes = count_writes(pid_);
  const std::vector<Pid> tids = list_threads(pid_);
  for (const Pid tid : top_of(tids, kMostTimedThreads)) {
    if (unwanted.contains(tid)) {
      reading.skipped.insert(tid);
    } else if (const auto times = read_thread_times(pid_, tid)) {
      reading.threads.emplace(tid, *times);
    }
  }
  return reading;
}

Usage KernelSources::usage_between(const CpuReading& first, const CpuReading& last,
                                   const Snapshot& snapshot) {
  // Asking is slow. A host's periodic check, which skips threads and comes seldom, can leave it to its next
  // round.
  const bool has_run = first.supply && last.supply && last.supply->used > first.supply->used;
  const Nanos span = last.time - first.time;
  Usage usage{
      .span = span,
      .stop = !last.skipped.empty() && span > std::chrono::seconds(4) && has_run ? Stop::none : stop()};
  if (first.writes && last.writes) usage.writes = *last.writes - *first.writes;
  if (!first.supply || !last.supply || last.threads.empty()) return usage;
  const CpuSupply &then = *first.supply, &now = *last.supply;
  usage.cpus = now.cpus;
  usage.process_cpu = now.used - then.used;
  usage.idle_cpu = now.idle - then.idle;
  for (std::size_t level = 0; level < std::min(then.quotas.size(), now.quotas.size()); ++level) {
    if (now.quotas[level].times_reached != then.quotas[level].times_reached)
      usage.quota = std::min(usage.quota.value_or(now.quotas[level].cpus), now.quotas[level].cpus);
  }
  const auto add = [&](ScheduledTime& to, Pid own_tid) {
    const auto before = first.threads.find(ids_.tid_of(own_tid)),
               after = last.threads.find(ids_.tid_of(own_tid));
    if (after == last.threads.end() || first.skipped.contains(after->first)) return;
    const ThreadTimes start = before != first.threads.end() ? before->second : ThreadTimes();
    to.cpu += after->second.cpu - start.cpu;
    to.runqueue += std::min(after->second.runqueue - start.runqueue, usage.span);
  };
  for (const CarrierState& carrier : snapshot.carriers) add(usage.carriers, carrier.own_tid);
  usage.threads = usage.carriers;
  for (const Actor& thread : snapshot.actors) {
    if (runs_program(thread, snapshot)) add(usage.threads, thread.own_tid);
  }
  // The clock is read at its own pace.
  if (last.held.time == first.held.time) return usage;
  const double scale = std::chrono::duration<double>(usage.span) / (last.held.time - first.held.time);
  HeldTime& held = usage.held.emplace(HeldTime());
  for (const auto& [pool, totals] : last.held.pools) {
    const auto before = first.held.pools.find(pool);
    const HeldClock::Totals start = before != first.held.pools.end() ? before->second : HeldClock::Totals();
    held.pinned += std::chrono::round<Nanos>((totals.pinned - start.pinned) * scale);
    held.blocked += std::chrono::round<Nanos>((totals.blocked - start.blocked) * scale);
  }
  return usage;
}

Stop KernelSources::stop() const {
  return is_stopped(pid_) ? Stop::signal : read_frozen(pid_) == true ? Stop::freezer : Stop::none;
}

}  // namespace pintrace
