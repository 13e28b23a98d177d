#pragma once

#include "commands/flags.hpp"
#include "formats/recording/retention.hpp"

namespace pintrace {

// --max-size and --max-age.
void add_limit_flags(Flags& flags, RecordingLimits& limits);

}  // namespace pintrace
