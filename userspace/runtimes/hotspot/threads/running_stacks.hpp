#pragma once

#include "runtimes/hotspot/threads/java_places.hpp"
#include "runtimes/hotspot/threads/live_jvm.hpp"

namespace pintrace::hotspot {

// Gives a place to a few of the platform threads that run Java code, from a sample of each. It takes a few
// milliseconds, unless they get no CPU.
void add_running_stacks(Snapshot& snapshot, Pid pid, LiveJvm& jvm, JavaPlaces& places);

}  // namespace pintrace::hotspot
