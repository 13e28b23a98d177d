#pragma once

#include <string>

#include "analysis/report/report.hpp"

namespace pintrace::report {

// `top` is the most sites, and the most changes, that are shown.
std::string text_report(const Report& report, std::size_t top, bool colour);

}  // namespace pintrace::report
