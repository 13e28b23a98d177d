// The answer of a report, in printable words.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/report/report.hpp"

namespace pintrace::report {

// A dump's verdicts, and two that only a recording can have: `held` if carriers were held but never all at
// once, and `unknown` if nothing was found but the recording may have missed it.
enum class Outcome : std::uint8_t { healthy, unknown, held, saturated, starved, deadlocked };
inline constexpr std::array<std::string_view, 6> kOutcomeNames{"healthy",   "unknown", "held",
                                                               "saturated", "starved", "deadlocked"};
inline std::string_view name_of(Outcome value) { return kOutcomeNames.at(static_cast<std::size_t>(value)); }

struct Conclusion {
  Outcome outcome = Outcome::unknown;
  std::string headline;
  std::vector<std::string> details;
};

Conclusion conclude(const Findings& findings, bool filtered);

// All that makes the figures incomplete or misleading.
std::vector<std::string> warnings_about(const Report& report);

}  // namespace pintrace::report
