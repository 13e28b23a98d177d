#pragma once

#include <string>

#include "analysis/report/report.hpp"

namespace pintrace::report {

// A page that needs no other file. The findings must have their charts.
std::string html_report(const Report& report, std::size_t top);

}  // namespace pintrace::report
