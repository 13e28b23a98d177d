// How green and OS threads begin and end.
#pragma once

#include "scheduling/carrier.hpp"
#include "scheduling/task.hpp"

namespace green::detail {

// Returns the calling OS thread's task, and creates it on first use.
Task& os_thread_task();

inline Task& current_task() {
  const Carrier* carrier = Carrier::current();
  Task* mounted = carrier != nullptr ? carrier->mounted() : nullptr;
  return mounted != nullptr ? *mounted : os_thread_task();
}

// What every green thread runs.
void thread_main();

}  // namespace green::detail
