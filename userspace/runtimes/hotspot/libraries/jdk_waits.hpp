#pragma once

#include "model/dump.hpp"

namespace pintrace::hotspot {

// The call into the JDK in which a thread waits.
struct JdkWait {
  WaitKind kind = WaitKind::unknown;
  std::string api;        // its class, as in "Semaphore"
  std::size_t depth = 0;  // of its caller
  bool sends = false;
  bool timed = false;
  bool is_of_idle_loop = false;  // one of Netty's waits there for events
};

// One wait is built on another, so of the JDK's frames at the top, the outermost that is a wait counts.
JdkWait find_jdk_wait(const Stack& stack);

}  // namespace pintrace::hotspot
