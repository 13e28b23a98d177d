#pragma once

#include "base/error.hpp"
#include "model/dump.hpp"

namespace pintrace {

constexpr ExitStatus exit_status_of(Verdict verdict) {
  if (verdict == Verdict::unknown) return ExitStatus::cannot_observe;
  return verdict > Verdict::unknown ? ExitStatus::found_problem : ExitStatus::ok;
}

}  // namespace pintrace
