#pragma once

#include <vector>

#include "bpf/abi/records.h"
#include "model/event.hpp"
#include "runtimes/hotspot/names.hpp"

namespace pintrace::hotspot {

struct JavaStack {
  Stack stack;
  std::vector<HeldMonitor> monitors;  // innermost first, each once; the one being entered or waited on too
  std::string initializing;           // the innermost class whose initializer is running
  bool has_native_caller = false;     // native code or the JVM has called Java code other than an initializer
};

// Walks the captured stack of the thread that a JavaThread runs: interpreted, compiled, inlined and frozen
// frames. If that was in the middle of Java code, the walk starts at `interrupted`, and the stack is marked
// as cut.
JavaStack walk_java_stack(const Vm& vm, Names& names, const Memory& capture, Address java_thread,
                          const capture_registers& interrupted = {});
// The same for the object of a virtual thread that is not mounted.
JavaStack walk_frozen_stack(const Vm& vm, Names& names, const Memory& memory, Address thread);

}  // namespace pintrace::hotspot
