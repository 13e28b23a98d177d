#pragma once

#include <functional>

#include "model/snapshot.hpp"
#include "runtimes/python/interpreter.hpp"
#include "system/process/os_wait.hpp"

namespace pintrace::python {

// What the kernel says that a thread waits in, given the id that it has in its own namespace.
using ReadOsWait = std::function<Read<OsWait>(Pid own_tid)>;

// Reads the threads, and asyncio's tasks: all, or those of a `sample`. A task that is running stands for its
// thread.
Snapshot take_python_snapshot(const Interpreter& python, const Memory& live, const ReadOsWait& read_wait,
                              std::span<const Actor> sample = {});

}  // namespace pintrace::python
