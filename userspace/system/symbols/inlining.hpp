#pragma once

#include <span>

#include "model/event.hpp"

namespace pintrace {

// Both are the functions that share one native frame, innermost first: as they are now, and as they were at
// an earlier call. Returns the index in `now` of the innermost that has been running since.
std::size_t innermost_still_running(std::span<const Frame> now, std::span<const Frame> then);

}  // namespace pintrace
