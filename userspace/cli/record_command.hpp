#pragma once

#include "cli/flags.hpp"
#include "recording/retention.hpp"

namespace pintrace {

// --max-size and --max-age.
void add_limit_flags(Flags& flags, RecordingLimits& limits);

}  // namespace pintrace
