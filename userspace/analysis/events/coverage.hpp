#pragma once

#include "model/summary.hpp"

namespace pintrace {

// Events were lost, or a process went unwatched for a time.
inline bool has_gaps(const Summary& summary) {
  return summary.lost > 0 || summary.skipped > 0 || summary.missed > 0;
}

// Whether processes were traced, but there was no sign of a green thread or a loop in any of them.
inline bool saw_no_thread_run(const Summary& summary) {
  return summary.processes > 0 && summary.carriers == 0 && summary.events == 0 &&
         summary.below_threshold == 0 && summary.lost == 0;
}

}  // namespace pintrace
