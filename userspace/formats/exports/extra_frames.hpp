// Artificial frames, for formats that can say nothing about an event but its stack.
#pragma once

#include <string>
#include <string_view>

#include "model/event.hpp"

namespace pintrace {

// The outermost frame of a stack that is not whole.
inline constexpr std::string_view kCutFrame = "[stack cut]";

// The innermost frame. In brackets, because flamegraph.pl takes a number at the end of a frame for a count.
inline std::string reason_frame(const Event& event) {
  return std::string("[").append(type_name_of(event)).append(": ").append(event.reason).append("]");
}

}  // namespace pintrace
