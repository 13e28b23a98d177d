// The ForkJoinPool that runs virtual threads.
#pragma once

#include "model/census.hpp"
#include "runtimes/hotspot/objects.hpp"

namespace pintrace::hotspot {

// Returns nothing until the first virtual thread has been made.
std::vector<Load> read_loads(const Vm& vm, Objects& objects);
// For a carrier's own Thread object: whether the JDK has added another while this one blocks.
bool has_stand_in(Objects& objects, const Memory& memory, Address carrier, Address its_class);

}  // namespace pintrace::hotspot
