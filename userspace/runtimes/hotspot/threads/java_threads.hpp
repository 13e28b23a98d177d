#pragma once

#include "runtimes/hotspot/vm/vm.hpp"
#include "runtimes/thread_reader.hpp"

namespace pintrace::hotspot {

// Each snapshot discovers the JVM anew, so it knows of the classes and agents that came after the attach.
std::unique_ptr<ThreadReader> make_thread_reader(Pid pid, Library library,
                                                 std::shared_ptr<const Memory> live);

}  // namespace pintrace::hotspot
