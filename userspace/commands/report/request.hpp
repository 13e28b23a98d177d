#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/report/report.hpp"
#include "commands/report/moment.hpp"
#include "formats/recording/reader.hpp"

namespace pintrace::report {

struct ReportRequest {
  std::vector<std::string> paths;
  std::vector<std::string> baseline_paths;
  EventFilter filter;  // its period is set for each recording, from the next two
  std::optional<Moment> since;
  std::optional<Moment> until;
  bool charts = false;
  // Like read_recording, and gives the events their culprits.
  std::function<RecordingInfo(const std::string&, EventSink&,
                              const std::function<void(const RecordingInfo&)>&)>
      read;
};

// Reads the recordings. Throws if any of them cannot be read at all.
Report make_report(const ReportRequest& request);

}  // namespace pintrace::report
