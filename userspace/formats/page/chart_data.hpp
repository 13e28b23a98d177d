#pragma once

#include "analysis/report/report.hpp"
#include "formats/page/page_writer.hpp"

namespace pintrace::report {

// What the recordings cover within the time filters, in order and without overlaps. It is never empty.
std::vector<Period> periods_of(const Findings& findings);

// The fields of the timeline and of the flame graph.
void write_charts(PageWriter& page, const Findings& findings);

}  // namespace pintrace::report
