#pragma once

#include "runtimes/hotspot/names.hpp"
#include "runtimes/thread_reader.hpp"

namespace pintrace::hotspot {

// Reads platform threads from the JVM's own list, and virtual ones from the JDK's thread containers.
std::unique_ptr<ThreadReader> make_thread_reader(const Vm& vm, Names& names, const Memory& live);

}  // namespace pintrace::hotspot
