#include "analysis/hangs/usage.hpp"

namespace pintrace {

bool Usage::is_throttled() const {
  const Nanos wanted = threads.cpu + threads.runqueue;
  const Nanos attainable = std::min<Nanos>(wanted, span * cpus);
  if (cpus == 0 || !wants_cpu()) return false;
  if (quota) return 10 * threads.runqueue > 3 * span && 10 * process_cpu < 8 * attainable;
  // Threads that wake each other queue for a moment even beside an idle CPU.
  return 10 * threads.runqueue > 4 * span && 4 * idle_cpu < span && 10 * process_cpu < 6 * attainable;
}

bool Usage::keeps_carriers_from_cpu() const {
  return carriers.runqueue > 2 * carriers.cpu && 10 * threads.cpu < 4 * span * cpus;
}

void add_uncounted_waits(Usage& usage, std::uint32_t carriers) {
  const auto time = split_time(usage, carriers);
  if (!time) return;
  usage.carriers.runqueue += time->idle;
  usage.threads.runqueue += time->idle;
}

// The parts overlap a little, as when a pinned thread waits for a CPU. Each gets what the earlier ones leave.
std::optional<CarrierTime> split_time(const Usage& usage, std::uint32_t carriers) {
  if (usage.cpus == 0 || (!usage.held && carriers > 0)) return std::nullopt;
  Nanos left = usage.span * carriers;
  const auto take = [&](Nanos part) {
    part = std::clamp(part, Nanos(), left);
    left -= part;
    return part;
  };
  CarrierTime time;
  time.cpu = take(usage.carriers.cpu);
  time.paused = take((usage.stop != Usage::Stop::none ? usage.span : usage.paused) * carriers);
  time.pinned = take(usage.held.value_or(Usage::Held()).pinned);
  time.blocked = take(usage.held.value_or(Usage::Held()).blocked);
  time.runqueue = take(usage.carriers.runqueue);
  time.idle = left;
  return time;
}

std::uint64_t count_held_by_runtime(std::span<const Look> looks) {
  std::uint64_t fewest = UINT64_MAX;
  for (const Look& look : looks) {
    std::uint64_t held = 0, running = 0;
    for (const Cluster& cluster : look.clusters) {
      if (cluster.purpose.kind == WaitKind::runtime && !cluster.purpose.idle) held += cluster.members.size();
      if (cluster.purpose.kind == WaitKind::running) running += cluster.members.size();
    }
    if (held < std::max<std::uint64_t>(running, 2)) return 0;
    fewest = std::min(fewest, held);
  }
  return looks.empty() ? 0 : fewest;
}

}  // namespace pintrace
