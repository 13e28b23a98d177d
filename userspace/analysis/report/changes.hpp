#pragma once

#include "analysis/report/report.hpp"

namespace pintrace::report {

// The worst state that a dump has found, apart from those that the holds themselves measure.
std::optional<Verdict> worst_state(const Findings& findings);

// Fills in the report's changes and its trend, if both sides have watched anything.
void compare_with_baseline(Report& report);

}  // namespace pintrace::report
