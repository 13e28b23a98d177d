// The verdict of a report: the dumps that `diagnose` has judged, ranked together with what the events add up
// to.
#pragma once

#include <vector>

#include "analysis/report/report.hpp"

namespace pintrace::report {

struct Observation {
  enum class Kind : std::uint8_t {
    dump,
    further_stalls,  // beyond those of the dumps that are listed
    starved_by_short_holds,
    all_held,
    saturated,
    holds,
    short_holds,
    // Why nothing was found.
    no_event_matches,
    no_hold_matches,
    no_thread_ran,
    no_carrier_watched,
    incomplete,
    clear,
    // Too little to count.
    briefly_saturated
  };

  Verdict verdict = Verdict::healthy;
  Kind kind = Kind::dump;
  const HostDiagnosis* dump = nullptr;
  const ReportedProcess* process = nullptr;
};

// The first has the verdict. It points into `findings`.
std::vector<Observation> diagnose(const Findings& findings, bool filtered);

bool has_many_short_holds(const Findings& findings);
bool is_incomplete(const Source& source);

}  // namespace pintrace::report
