#pragma once

#include <green/detail/wait_queue.hpp>

#include "scheduling/wait.hpp"

namespace green::detail {

// A thread's place in one of an OwnedLock's queues. In the wait set, `granted` means notified.
struct Entrant : Waiter {
  Entrant(Wait& its_wait, bool is_traced) noexcept
      : Waiter{.task = &its_wait.task()}, wait(its_wait), traced(is_traced) {}

  Wait& wait;
  bool traced;  // if set, the thread that wakes this one records itself as the waker
  int losses = 0;
};

}  // namespace green::detail
