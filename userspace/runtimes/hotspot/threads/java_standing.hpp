#pragma once

#include "runtimes/hotspot/threads/java_places.hpp"
#include "runtimes/hotspot/threads/live_jvm.hpp"

namespace pintrace::hotspot {

// Reads a thread's stack, and gives it its place and all that this tells of its wait. The result is not whole
// if the stack could not be read, as when the thread has gone on meanwhile. Throws ReadError.
Standing find_standing(LiveJvm& jvm, JavaPlaces& places, JavaThreadState& thread, bool exact);

}  // namespace pintrace::hotspot
