// Reads what the kernel knows of a hold.
#pragma once

#include "model/event.hpp"
#include "system/kernel/capture.hpp"

namespace pintrace {

// Of a socket, as in "tcp 10.0.0.7:5432".
std::string peer_of(const awaited_object& object);

// Adds what the event waits on, and who woke it. The event has its stack.
void read_kernel_side(const Capture& capture, Event& event);

}  // namespace pintrace
