// Each of these is in a file of its own.
#pragma once

#include <string>

#include "report/report.hpp"

namespace pintrace::report {

// `top` is the most sites, and the most changes, that are shown.
std::string text_report(const Report& report, std::size_t top, bool colour);
// One object on one line.
std::string json_report(const Report& report, std::size_t top);
// A page that needs no other file. The findings must have their charts.
std::string html_report(const Report& report, std::size_t top);

}  // namespace pintrace::report
