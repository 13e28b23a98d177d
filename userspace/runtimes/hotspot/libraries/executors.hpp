// Reads the executors and timers of the JDK, Tomcat, Jetty and Kotlin. Like Objects, these throw ReadError.
#pragma once

#include <span>

#include "model/demand.hpp"
#include "runtimes/hotspot/libraries/java_clock.hpp"
#include "runtimes/hotspot/vm/objects.hpp"

namespace pintrace::hotspot {

// The one that a thread works for, by its own object or its Runnable. 0 if those do not tell.
Address executor_of_thread(Objects& objects, Address thread);
// The same, by the objects that it has in the frames of a worker.
Address executor_among(Objects& objects, Address thread, std::span<const Address> at_hand);
WorkQueue read_work_queue(Objects& objects, Address executor, const JavaClock& clock);

}  // namespace pintrace::hotspot
