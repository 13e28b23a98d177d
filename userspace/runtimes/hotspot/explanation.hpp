// Says why a virtual thread kept its carrier, and what to do about it.
#pragma once

#include "runtimes/hotspot/stack_walker.hpp"

namespace pintrace::hotspot {

// Sleeping, socket I/O and the locks of java.util.concurrent all park. Their callers tell them apart.
Operation operation_of_park(const Stack& stack);

// Fills in causes, reason and advice, for an event that has its operation and the monitors that it owns.
void explain(Event& event, const JavaStack& java, bool pin_count_raised, const Vm& vm);

}  // namespace pintrace::hotspot
