// The answer of a report, in printable words.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/report/report.hpp"

namespace pintrace::report {

// A dump's verdicts, and `held` for carriers that were held but not all at once. `unknown` is for finding
// nothing where that proves nothing.
enum class Outcome : std::uint8_t {
  healthy,
  unknown,
  held,
  contended,
  saturated,
  throttled,
  stuck,
  starved,
  paused,
  deadlocked
};
inline constexpr std::array<std::string_view, 10> kOutcomeNames{
    "healthy",   "unknown", "held",    "contended", "saturated",
    "throttled", "stuck",   "starved", "paused",    "deadlocked"};
inline std::string_view name_of(Outcome value) { return kOutcomeNames.at(static_cast<std::size_t>(value)); }

struct Conclusion {
  Outcome outcome = Outcome::unknown;
  std::string headline;
  std::vector<std::string> details;
};

// Where the chain and the advice of the worst dump go.
enum class Chain : std::uint8_t { in_details, apart };

Conclusion conclude(const Findings& findings, bool filtered, Chain chain = Chain::in_details);

// All that makes the figures incomplete or misleading.
std::vector<std::string> warnings_about(const Report& report);

}  // namespace pintrace::report
