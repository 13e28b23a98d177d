#pragma once

#include "model/snapshot.hpp"
#include "runtimes/hotspot/vm/objects.hpp"

namespace pintrace::hotspot {

// Gives an unmounted thread in a timed wait its timeout and age, if the JDK keeps them: in a
// CompletableFuture's blocker, and from JDK 24 on in the thread. `is_parked` is false for Object.wait. Throws
// ReadError.
void read_wait_times(Objects& objects, Address thread, Address blocker, bool is_parked, Nanos nano_time,
                     Actor& actor);

}  // namespace pintrace::hotspot
