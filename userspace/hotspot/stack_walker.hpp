#pragma once

#include <vector>

#include "hotspot/names.hpp"
#include "model/event.hpp"

namespace pintrace::hotspot {

struct JavaStack {
  Stack stack;
  std::vector<HeldMonitor> monitors;  // innermost first, each once; the one being entered or waited on too
  std::string initializing;           // the innermost class whose initializer is running
  bool has_native_caller = false;     // native code or the JVM has called Java code other than an initializer
};

// Walks the captured stack of a mounted virtual thread: interpreted, compiled, inlined and frozen frames.
JavaStack walk_java_stack(const Vm& vm, Names& names, const Memory& capture, Address java_thread);

}  // namespace pintrace::hotspot
