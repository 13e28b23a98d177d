// Finds and copies waits in the live JVM, as the BPF programs do when a carrier goes to sleep.
#pragma once

#include "runtimes/hotspot/vm.hpp"
#include "system/kernel/capture.hpp"

namespace pintrace::hotspot {

// Returns the id of the virtual thread that is mounted, or 0.
std::uint64_t mounted_on(const Vm& vm, const Memory& live, Address java_thread);
// They mean something only for a thread that is asleep.
jvm_facts read_facts(const Vm& vm, const Memory& live, Address java_thread);
// Takes the word that the monitor of `object` has for its owner. Returns the JavaThread that runs it, or 0.
Address find_monitor_owner(const Vm& vm, const Memory& live, Address owner, Address object);

// The header has the JavaThread and the kind of wait; this fills in the memory and who holds the thread up.
void copy_live_wait(const Vm& vm, const Memory& live, Capture& capture);

}  // namespace pintrace::hotspot
