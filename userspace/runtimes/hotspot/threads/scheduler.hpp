// The ForkJoinPool that runs virtual threads.
#pragma once

#include "model/snapshot.hpp"
#include "runtimes/hotspot/vm/objects.hpp"

namespace pintrace::hotspot {

// All throw ReadError.

// It is empty until the first virtual thread has been made.
std::vector<Load> read_loads(const Vm& vm, Objects& objects);
// In the order of their addresses.
std::vector<Address> read_queued_tasks(const Vm& vm, Objects& objects);
// For a carrier's own Thread object, which is in `memory`: whether the JDK has added a spare carrier while
// this one blocks.
bool has_spare(Objects& objects, const Memory& memory, Address carrier, Address its_class);

}  // namespace pintrace::hotspot
