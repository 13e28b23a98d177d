// How green and OS threads begin and end.
#pragma once

#include "scheduling/carrier.hpp"
#include "scheduling/task.hpp"

namespace green::detail {

// Made when the calling OS thread first needs it.
Task& os_thread_task();

inline Task& current_task() {
  const Carrier* carrier = Carrier::current();
  Task* mounted = carrier != nullptr ? carrier->mounted() : nullptr;
  return mounted != nullptr ? *mounted : os_thread_task();
}

// What every green thread runs.
void thread_main();

}  // namespace green::detail
