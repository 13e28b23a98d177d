// Finds and copies waits in the live JVM, as the BPF programs do when a carrier goes to sleep.
#pragma once

#include "capture/capture.hpp"
#include "hotspot/vm.hpp"

namespace pintrace::hotspot {

// For a carrier that is asleep. Returns JVM_NOT_WAITING unless it has a virtual thread mounted.
jvm_wait classify_live(const Vm& vm, const Memory& live, Address java_thread);

// The header has the JavaThread and the kind of wait; this fills in the memory and who holds the thread up.
void copy_live_wait(const Vm& vm, const Memory& live, Capture& capture);

}  // namespace pintrace::hotspot
