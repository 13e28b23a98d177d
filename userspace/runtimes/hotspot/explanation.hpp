// Says why a virtual thread kept its carrier.
#pragma once

#include "runtimes/hotspot/stacks/stack_walker.hpp"

namespace pintrace::hotspot {

// Sleeping, socket I/O and the locks of java.util.concurrent all park. Their callers tell them apart.
Operation operation_of_park(const Stack& stack);

// What the JVM's own state says of a wait.
struct WaitFacts {
  bool pin_count_raised = false;
  bool awaits_class_loader = false;  // the monitor that it is entering is one
};

// Fills in the monitors, the frames that pin, the causes and the reason, for an event that has its operation.
// The depths count from the first Java frame.
void explain(Event& event, const JavaStack& java, const WaitFacts& facts, const Vm& vm);

}  // namespace pintrace::hotspot
