#include "analysis/occupancy.hpp"

#include <algorithm>
#include <utility>

namespace pintrace {

void OccupancyMeter::add(Nanos time, Nanos held, const Load& load) {
  readings_.push_back({time, held, load});
  while (readings_.size() > 2 && time - readings_[1].time >= kSpan) readings_.pop_front();
}

Occupancy OccupancyMeter::read(Nanos long_wait) const {
  if (readings_.size() < 2) return {};
  const Reading &first = readings_.front(), &last = readings_.back();
  Occupancy occupancy{.span = last.time - first.time};
  double runnable = 0, carriers = 0;
  std::size_t saturated = 0;
  Nanos since = first.time;
  for (const Reading& reading : readings_) {
    occupancy.capacity += (reading.time - std::exchange(since, reading.time)) * reading.load.carriers;
    runnable += static_cast<double>(reading.load.runnable);
    carriers += reading.load.carriers;
    saturated += reading.load.is_saturated() ? 1 : 0;
  }
  occupancy.held = std::min(last.held - first.held, occupancy.capacity);
  if (last.load.is_loop) {
    constexpr std::size_t kLeastReadings = 5;
    occupancy.has_backlog = readings_.size() >= kLeastReadings && 10 * saturated > 9 * readings_.size();
    return occupancy;
  }
  // By Little's law, the wait is the queue's length over the rate of switches.
  const double turns = runnable / static_cast<double>(readings_.size()) /
                       std::max(last.load.switches - first.load.switches, 1U);
  // A burst of work is no backlog.
  occupancy.has_backlog = 4 * saturated > 3 * readings_.size() &&
                          (runnable > 1.5 * carriers || turns * occupancy.span >= long_wait);
  return occupancy;
}

}  // namespace pintrace
