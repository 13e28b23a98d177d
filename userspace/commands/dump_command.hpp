#pragma once

#include "base/error.hpp"
#include "model/dump.hpp"

namespace pintrace {

inline ExitStatus exit_status_of(Verdict verdict) {
  if (is_undecided(verdict)) return ExitStatus::cannot_observe;
  return verdict > Verdict::unknown ? ExitStatus::found_problem : ExitStatus::ok;
}

}  // namespace pintrace
