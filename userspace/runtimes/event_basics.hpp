// The parts of an event that are the same for every runtime.
#pragma once

#include "bpf/abi/records.h"
#include "model/event.hpp"

namespace pintrace {

// An event with all that the kernel knows of it.
Event event_from_header(const capture_header& header);
// For an event that has its operation and its classes.
std::string reason_of(const Event& event);
// Nothing if the waker was running no green thread.
std::optional<ThreadName> thread_of(const waker& waker);

}  // namespace pintrace
