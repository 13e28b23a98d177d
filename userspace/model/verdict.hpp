#pragma once

#include <array>

#include "model/fields.hpp"

namespace pintrace {

// The verdicts of every command, from best to worst. `waiting` and `unknown` are undecided.
enum class Verdict : std::uint8_t {
  healthy,
  held,
  contended,
  saturated,
  throttled,
  waiting,
  unknown,
  stuck,
  starved,
  paused,
  deadlocked
};
inline constexpr std::array<std::string_view, 11> kVerdictNames{
    "healthy", "held",  "contended", "saturated", "throttled", "waiting",
    "unknown", "stuck", "starved",   "paused",    "deadlocked"};
inline const auto& names_of(Verdict /*any*/) { return kVerdictNames; }

inline bool is_undecided(Verdict verdict) {
  return verdict == Verdict::waiting || verdict == Verdict::unknown;
}
inline bool is_problem(Verdict verdict) { return verdict > Verdict::unknown; }

}  // namespace pintrace
