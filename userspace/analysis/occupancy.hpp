#pragma once

#include <deque>

#include "base/time.hpp"
#include "model/census.hpp"

namespace pintrace {

// How one scheduler's carriers have spent a while.
struct Occupancy {
  Nanos span{};
  Nanos capacity{};  // the span, for each carrier
  Nanos held{};      // in pins and blocked calls, however short, and in runs that are events
  bool has_backlog = false;

  [[nodiscard]] bool is_mostly_held() const { return held * 20 > capacity * 11; }
  [[nodiscard]] bool is_starved() const { return is_mostly_held() && has_backlog; }
};

// Keeps the last second of a scheduler's readings.
class OccupancyMeter {
 public:
  static constexpr Nanos kSpan = std::chrono::seconds(1);

  // `held` is a running total.
  void add(Nanos time, Nanos held, const Load& load);
  // A queue is a backlog if it has half as many threads again as there are carriers, or if a thread spends
  // `long_wait` in it.
  [[nodiscard]] Occupancy read(Nanos long_wait) const;

 private:
  struct Reading {
    Nanos time, held;
    Load load;
  };

  std::deque<Reading> readings_;
};

}  // namespace pintrace
