// The answer of a report, in printable words.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/report/report.hpp"

namespace pintrace::report {

struct Conclusion {
  Verdict verdict = Verdict::unknown;
  std::string headline;
  std::vector<std::string> details;
};

// Where the chain and the advice of the worst dump go.
enum class Chain : std::uint8_t { in_details, apart };

Conclusion conclude(const Findings& findings, bool filtered, Chain chain = Chain::in_details);

// All that makes the figures incomplete or misleading.
std::vector<std::string> warnings_about(const Report& report);

}  // namespace pintrace::report
