#pragma once

#include <functional>

#include "base/output.hpp"

namespace pintrace {

// A reader that has gone, as after "| head", must not turn the exit status of a failure into 0.
inline void unless_closed(const std::function<void()>& write) try { write(); } catch (const OutputClosed&) {
  // The caller goes on to its own exit status.
}

}  // namespace pintrace
