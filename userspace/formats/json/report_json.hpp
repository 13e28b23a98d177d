#pragma once

#include <string>

#include "analysis/report/report.hpp"

namespace pintrace::report {

// One object on one line, with at most `top` sites and changes.
std::string json_report(const Report& report, std::size_t top);

}  // namespace pintrace::report
