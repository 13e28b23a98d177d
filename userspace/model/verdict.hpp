#pragma once

#include <array>

#include "model/fields.hpp"

namespace pintrace {

// The verdicts of every command, from best to worst. Those before `unknown` mean that everything was checked.
enum class Verdict : std::uint8_t {
  healthy,
  held,
  contended,
  saturated,
  throttled,
  unknown,
  stuck,
  starved,
  paused,
  deadlocked
};
inline constexpr std::array<std::string_view, 10> kVerdictNames{
    "healthy", "held",  "contended", "saturated", "throttled",
    "unknown", "stuck", "starved",   "paused",    "deadlocked"};
inline const auto& names_of(Verdict /*any*/) { return kVerdictNames; }

inline bool is_problem(Verdict verdict) { return verdict > Verdict::unknown; }

}  // namespace pintrace
