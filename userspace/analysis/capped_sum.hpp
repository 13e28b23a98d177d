#pragma once

#include <chrono>

namespace pintrace {

// Stops at 292 years, which a million threads that wait for three hours each would pass.
inline void add_capped(std::chrono::nanoseconds& sum, std::chrono::nanoseconds more) {
  std::chrono::nanoseconds::rep result = 0;
  const bool overflows = __builtin_add_overflow(sum.count(), more.count(), &result);
  sum = overflows ? std::chrono::nanoseconds::max() : std::chrono::nanoseconds(result);
}

}  // namespace pintrace
