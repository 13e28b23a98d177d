// Tells what a Python thread or task waits for. Like Objects, these throw ReadError.
#pragma once

#include "model/dump.hpp"
#include "runtimes/python/python_frames.hpp"
#include "system/process/os_wait.hpp"

namespace pintrace::python {

// The call into the standard library in which a thread or a task waits.
struct LibraryWait {
  WaitKind kind = WaitKind::unknown;
  std::string api;        // its class, as in "Semaphore"
  std::size_t depth = 0;  // of its caller
};

// One wait is built on another, so of the library's frames at the top, the outermost that is a wait counts.
LibraryWait find_library_wait(const Stack& stack);

// The objects that a frame is in a `with` block of, or is calling a method of, the oldest first.
struct Guard {
  Address object = 0;
  bool is_lock = false;  // a thread's or a task's
  bool is_timeout = false;
};
std::vector<Guard> read_guards(Objects& objects, const Call& call);

// For a thread that runs a loop. It is the kernel's test, except that uvloop's epoll is told by its
// descriptor.
bool is_loop_idle(const Interpreter& python, const Memory& memory, Address thread, const Read<OsWait>& wait,
                  const asyncio_layout& loop);

}  // namespace pintrace::python
