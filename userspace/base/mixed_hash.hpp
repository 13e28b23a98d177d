#pragma once

#include <cstddef>
#include <functional>

namespace pintrace {

// Combines a hash with one more value.
template <class Value>
std::size_t mixed_hash(std::size_t before, const Value& value) {
  constexpr std::size_t kOddFactor = 0x9e3779b97f4a7c15;
  return before * kOddFactor + std::hash<Value>()(value);
}

}  // namespace pintrace
