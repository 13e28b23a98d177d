#pragma once

#include <algorithm>
#include <string_view>

namespace pintrace::hotspot {

using Texts = std::initializer_list<std::string_view>;

inline bool is_any(std::string_view text, Texts words) { return std::ranges::count(words, text) != 0; }

inline bool starts_with_any(std::string_view text, Texts starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

}  // namespace pintrace::hotspot
