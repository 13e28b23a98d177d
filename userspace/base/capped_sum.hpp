#pragma once

#include <chrono>

namespace pintrace {

// Adds without overflow: the sum stops at 292 years. A million threads that each wait three hours pass that.
inline void add_capped(std::chrono::nanoseconds& sum, std::chrono::nanoseconds more) {
  std::chrono::nanoseconds::rep result = 0;
  const bool overflows = __builtin_add_overflow(sum.count(), more.count(), &result);
  sum = overflows ? std::chrono::nanoseconds::max() : std::chrono::nanoseconds(result);
}

inline std::chrono::nanoseconds capped_sum(std::chrono::nanoseconds sum, std::chrono::nanoseconds more) {
  add_capped(sum, more);
  return sum;
}

}  // namespace pintrace
