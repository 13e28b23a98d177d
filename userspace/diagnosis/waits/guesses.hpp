// Everything that is guessed from how code looks: whether a wait is for work, and who has a share of a pool.
#pragma once

#include <cstdint>
#include <string>

#include "model/snapshot.hpp"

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

// `descriptor` is the actor's, if that is known. `is_shared` says that others wait on the very same object.
// Owned resources get their names elsewhere.
Purpose purpose_of(const Actor& actor, const Place& place, const Descriptor* descriptor, bool is_shared);

// Whether `stack` stands further on in a function in which `waiting` waits, and so has got what that wants.
bool is_past(const Stack& stack, const Stack& waiting);

// Whether a thread that waits for a lock only takes turns at waiting for work with the lock's idle holder.
bool takes_turns_with(const Stack& waiting, const Stack& holder, WaitKind holder_waits_for);

}  // namespace pintrace
