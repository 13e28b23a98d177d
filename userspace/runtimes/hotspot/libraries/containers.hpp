// Reads the JDK's collections while they change. Like Objects, these throw ReadError.
#pragma once

#include "runtimes/hotspot/vm/objects.hpp"

namespace pintrace::hotspot {

// Of a list, a queue or a HashSet, or the values of a hash map. It throws for another kind, and for a huge
// one.
std::vector<Address> items_of(Objects& objects, Address collection);
// Of a BlockingQueue whose items can all be taken now. It throws for an unknown kind.
std::uint64_t length_of_queue(Objects& objects, Address queue);

}  // namespace pintrace::hotspot
