#pragma once

#include "analysis/occupancy.hpp"
#include "base/time.hpp"
#include "model/dump.hpp"

namespace pintrace {

// What the sentence needs besides the dump.
struct Evidence {
  Nanos threshold{};
  Nanos busy_threshold{};
  std::optional<ThreadName> in_cycle;  // where to start describing a deadlock
  std::optional<ThreadName> queued;    // it stands for the threads that queue for saturated carriers
  Occupancy occupancy;                 // of the schedulers that the verdict is about
  bool missed_wake_up = false;         // threads stay queued, though a carrier is idle
};

// Whether the thread gave up its carrier of its own accord, and is runnable at once.
bool is_yielding(const Stack& stack);

// For a dump that has all the rest, adds one plain sentence, which names the culprit and the line to change;
// that line's frame; and the advice on it.
void conclude(Dump& dump, const Evidence& evidence);

}  // namespace pintrace
