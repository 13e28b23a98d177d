#pragma once

#include "decode/thread_reader.hpp"
#include "hotspot/names.hpp"

namespace pintrace::hotspot {

// Reads platform threads from the JVM's own list, and virtual ones from the JDK's thread containers.
std::unique_ptr<ThreadReader> make_thread_reader(const Vm& vm, Names& names, const Memory& live);

}  // namespace pintrace::hotspot
