#pragma once

#include "runtimes/hotspot/threads/belongings.hpp"

namespace pintrace::hotspot {

// Gives the threads that wait to borrow their pools, and those their borrowers.
void add_pools(Snapshot& snapshot, LiveJvm& jvm, JavaPlaces& places);
// Adds the limits on connections at which the acceptors of servers wait.
void add_server_limits(Snapshot& snapshot, LiveJvm& jvm, JavaPlaces& places);

}  // namespace pintrace::hotspot
