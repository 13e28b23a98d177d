#pragma once

#include <span>
#include <string>
#include <vector>

#include "commands/revision.hpp"
#include "model/dump.hpp"

namespace pintrace {

// Judges the evidence in recordings anew, as one dump. Of several dumps of one process, it takes the one with
// the worst verdict, and of those the latest. `pids` narrows them, unless it is empty. If none has its
// evidence, the result is the worst as it was recorded. Throws if there is no dump.
Dump load_dump(std::span<const std::string> paths, const std::vector<std::uint32_t>& pids,
               Revision& revision);

}  // namespace pintrace
