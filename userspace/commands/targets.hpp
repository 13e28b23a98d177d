#pragma once

#include <string_view>
#include <vector>

#include "system/process/memory.hpp"

namespace pintrace {

// Reads a list of pids and names. Throws unless each name is that of exactly one process.
std::vector<Pid> find_targets(std::string_view list);

}  // namespace pintrace
