// Reads what the kernel knows of a hold.
#pragma once

#include "model/event.hpp"
#include "system/kernel/capture.hpp"

namespace pintrace {

// Adds what the event waits on, and who woke it. The event has its stack.
void read_kernel_side(const Capture& capture, Event& event);

}  // namespace pintrace
