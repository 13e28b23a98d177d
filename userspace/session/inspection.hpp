#pragma once

#include "model/dump.hpp"
#include "session/event_maker.hpp"

namespace pintrace {

// Reads the threads of a live process, more than once if need be, and comes to a verdict. For the decoding
// thread.
Dump inspect(const DumpRequest& request, EventMaker& maker, Nanos threshold, Nanos busy_threshold);

}  // namespace pintrace
