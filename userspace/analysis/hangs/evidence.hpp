#pragma once

#include "analysis/hangs/jam.hpp"
#include "analysis/hangs/usage.hpp"
#include "analysis/occupancy.hpp"

namespace pintrace {

// A Jam, in the terms of its dump.
struct JamEvidence {
  struct Part {
    Tie tie = Tie::start;
    std::size_t group = 0;  // whose first thread is the one that the link is about
    bool is_task = false;
  };

  std::uint64_t waiting = 0;
  bool has_backlog = false;
  bool is_timed = false;  // the last link's wait
  std::vector<Part> chain;
};

// What the sentence needs besides the dump.
struct Evidence {
  Nanos threshold{};
  Nanos busy_threshold{};
  std::optional<ThreadName> in_cycle;  // where to start describing a deadlock
  Occupancy occupancy;                 // of the schedulers that the verdict is about
  bool missed_wake_up = false;         // threads stay queued, though a carrier is idle
  bool is_yield_storm = false;
  std::uint32_t loops = 0;
  std::uint32_t worst_loops = 0;  // those that the verdict is about
  std::optional<JamEvidence> jam;
  Usage usage;
  std::uint64_t held_by_runtime = 0;
};

}  // namespace pintrace
