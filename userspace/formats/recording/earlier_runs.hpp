#pragma once

#include <vector>

#include "formats/recording/input.hpp"
#include "formats/recording/retention.hpp"

namespace pintrace::recording {

// The chunks of the file in which a rolling recording is to go on, with their times on this boot's monotonic
// clock. They cover the file from its start, less a tail that a kill or a crash has torn. Throws if the file
// is something other than a recording.
std::vector<Retention::Chunk> chunks_of_earlier_runs(Input& file);

}  // namespace pintrace::recording
