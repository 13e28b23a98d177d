// Tells waiting for work from work that waits, by what the wait is and what the code around it does.
#pragma once

#include "model/census.hpp"

namespace pintrace {

struct Purpose {
  static constexpr std::uint32_t kNever = UINT32_MAX;

  WaitKind kind = WaitKind::unknown;
  std::string name;
  bool idle = false;
  bool polls = false;  // it is in a loop that only waits again, so a new wait is no progress
  // So many must stand still together to be stuck. For a single thread, a long wait may be its job.
  std::uint32_t least = kNever;
};

// `descriptor` is the thread's, if that is known. Owned resources get their names elsewhere.
Purpose purpose_of(const ThreadState& thread, const Place& place, const Descriptor* descriptor);

// Whether threads queue for it and take turns.
bool is_taken_in_turns(WaitKind kind);

}  // namespace pintrace
