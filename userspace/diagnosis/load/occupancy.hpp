#pragma once

#include <deque>

#include "base/time.hpp"
#include "model/evidence.hpp"

namespace pintrace {

bool is_mostly_held(const Occupancy& occupancy);
// Holds take most of the carriers' time while threads queue.
bool is_starved(const Occupancy& occupancy);
// The same, or `held` of its carriers are held now, and that is all of them.
bool is_starved(const Load& load, std::uint32_t held, const Occupancy& occupancy);

// Keeps the last second of a scheduler's readings.
class OccupancyMeter {
 public:
  static constexpr Nanos kSpan = std::chrono::seconds(1);

  void add(const SchedulerReading& reading);
  // `event_threshold` is the shortest hold that the user wants to see.
  [[nodiscard]] Occupancy read(Nanos event_threshold) const;

 private:
  std::deque<SchedulerReading> readings_;
};

}  // namespace pintrace
