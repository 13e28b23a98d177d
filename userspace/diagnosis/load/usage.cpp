#include "diagnosis/load/usage.hpp"

#include <algorithm>

#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace {

double per_second(Nanos time, const Usage& usage) {
  return std::chrono::duration<double>(time) / std::max(usage.span, Nanos(1));
}

bool is_paused(const Usage& usage) {
  return usage.stop != Stop::none || per_second(usage.paused, usage) > threshold::kPaused;
}

bool wants_cpu(const Usage& usage) {
  return per_second(usage.threads.cpu + usage.threads.runqueue, usage) > threshold::kWantsCpu;
}

bool is_throttled(const Usage& usage) {
  if (usage.cpus == 0 || !wants_cpu(usage)) return false;
  const double queued = per_second(usage.threads.runqueue, usage);
  const double attainable = std::min<double>(per_second(usage.threads.cpu, usage) + queued, usage.cpus);
  const double share = per_second(usage.process_cpu, usage) / attainable;
  if (usage.quota) return queued > threshold::kQueuedUnderQuota && share < threshold::kShareUnderQuota;
  return queued > threshold::kQueuedOnCrowdedHost && share < threshold::kShareOnCrowdedHost &&
         per_second(usage.idle_cpu, usage) < threshold::kNoIdleCpu;
}

bool keeps_carriers_from_cpu(const Usage& usage) {
  return usage.carriers.runqueue > threshold::kCarriersMostlyQueued * usage.carriers.cpu &&
         per_second(usage.threads.cpu, usage) < threshold::kShareOfBusyCarriers * usage.cpus;
}

bool has_busy_runtime(const Usage& usage) {
  return per_second(usage.process_cpu - usage.threads.cpu, usage) > threshold::kBusyRuntime;
}

bool is_mostly_runtime(const Usage& usage) {
  return usage.process_cpu > threshold::kMostlyRuntime * usage.threads.cpu;
}

bool has_free_cpu(const Usage& usage) {
  return !usage.quota && per_second(usage.idle_cpu, usage) > threshold::kFreeCpu;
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
  time.paused = take((usage.stop != Stop::none ? usage.span : usage.paused) * carriers);
  time.pinned = take(usage.held.value_or(HeldTime()).pinned);
  time.blocked = take(usage.held.value_or(HeldTime()).blocked);
  time.runqueue = take(usage.carriers.runqueue);
  time.idle = left;
  return time;
}

}  // namespace pintrace
