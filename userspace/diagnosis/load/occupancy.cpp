#include "diagnosis/load/occupancy.hpp"

#include <algorithm>
#include <utility>

#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace {

bool is_mostly_held(const Occupancy& occupancy) {
  return occupancy.held > threshold::kMostlyHeld * occupancy.capacity;
}

bool is_starved(const Occupancy& occupancy) { return is_mostly_held(occupancy) && occupancy.has_backlog; }

bool is_starved(const Load& load, std::uint32_t held, const Occupancy& occupancy) {
  return held >= load.carriers || is_starved(occupancy);
}

void OccupancyMeter::add(const SchedulerReading& reading) {
  readings_.push_back(reading);
  while (readings_.size() > 2 && reading.time - readings_[1].time >= kSpan) readings_.pop_front();
}

Occupancy OccupancyMeter::read(Nanos event_threshold) const {
  if (readings_.size() < 2) return {};
  const SchedulerReading &first = readings_.front(), &last = readings_.back();
  Occupancy occupancy{.span = last.time - first.time};
  double runnable = 0, carriers = 0, saturated = 0;
  Nanos since = first.time;
  for (const SchedulerReading& reading : readings_) {
    occupancy.capacity += (reading.time - std::exchange(since, reading.time)) * reading.load.carriers;
    runnable += static_cast<double>(reading.load.runnable);
    carriers += reading.load.carriers;
    saturated += reading.load.is_saturated() ? 1 : 0;
  }
  occupancy.held = std::min(last.held - first.held, occupancy.capacity);
  const auto count = static_cast<double>(readings_.size());
  if (last.load.has_queue_in_kernel) {
    occupancy.has_backlog =
        readings_.size() >= threshold::kLeastLoopReadings && saturated > threshold::kLoopNeverIdle * count;
    return occupancy;
  }
  // By Little's law, the wait is the queue's length over the rate of switches.
  const auto wait =
      runnable / count / std::max(last.load.switches - first.load.switches, 1U) * occupancy.span;
  occupancy.has_backlog = saturated > threshold::kMostOfTheTime * count &&
                          (runnable > threshold::kQueuedPerCarrier * carriers ||
                           wait >= std::max<Nanos>(event_threshold, threshold::kLongWaitInQueue));
  return occupancy;
}

}  // namespace pintrace
