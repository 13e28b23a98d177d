#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/report/report.hpp"
#include "commands/report/moment.hpp"

namespace pintrace::report {

struct ReportRequest {
  std::vector<std::string> paths;
  std::vector<std::string> baseline_paths;
  EventFilter filter;  // its period is set for each recording, from the next two
  std::optional<Moment> since;
  std::optional<Moment> until;
  bool charts = false;
};

// Reads the recordings. Throws if any of them cannot be read at all.
Report make_report(const ReportRequest& request);

}  // namespace pintrace::report
