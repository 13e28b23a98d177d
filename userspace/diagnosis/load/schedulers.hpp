// How the schedulers of a process have fared while it was watched.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "base/time.hpp"
#include "model/evidence.hpp"
#include "model/verdict.hpp"

namespace pintrace {

// The schedulers of one kind that are in one state, summed.
struct Schedulers {
  SchedulerKind kind = SchedulerKind::green;
  Verdict state = Verdict::healthy;  // or held, saturated or starved
  std::set<std::uint64_t> pools{};
  std::uint32_t carriers = 0;
  std::uint32_t held = 0;  // when the watch began
  Occupancy occupancy{};
  Occupancy before{};  // in the last moments before the watch
  bool knows_queue = false;
  bool missed_wake_up = false;  // threads stay queued, though a carrier is idle
  double switches_per_second = 0;

  // Nothing if that cannot be counted.
  [[nodiscard]] std::optional<std::uint64_t> runnable_in(const Snapshot& snapshot) const;
};

struct SchedulerSurvey {
  std::vector<Schedulers> by_state;  // the worst first, and among equals the event loops last
  std::uint32_t carriers = 0;        // of all
  std::uint64_t switches = 0;
  bool has_queue = false;   // some have threads waiting for a carrier
  bool never_idle = false;  // all had a backlog throughout, which holds do not explain

  [[nodiscard]] std::uint32_t carriers_of(SchedulerKind kind) const;
};

SchedulerSurvey survey_schedulers(const ProcessEvidence& process);

}  // namespace pintrace
