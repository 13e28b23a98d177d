#pragma once

#include <functional>

#include "base/output.hpp"

namespace pintrace {

// Runs `write` and ignores a closed pipe, as after "| head", so that a failure keeps its exit status.
inline void unless_closed(const std::function<void()>& write) try { write(); } catch (const OutputClosed&) {
  // The caller goes on to its own exit status.
}

}  // namespace pintrace
