#pragma once

#include <vector>

#include "system/process/memory.hpp"

namespace pintrace {

// The live children that may be doing a process's work: they run the same executable, or share one of its
// listening sockets. A child that we may not look into counts too.
std::vector<Pid> find_workers(Pid pid);

}  // namespace pintrace
