#pragma once

#include <string>

#include "analysis/report/report.hpp"

namespace pintrace::report {

// The JSON that the page's scripts draw. page/data.js has its types.
std::string page_data(const Report& report, std::size_t top);

}  // namespace pintrace::report
