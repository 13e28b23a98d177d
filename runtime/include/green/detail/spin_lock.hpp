#pragma once

#include <atomic>

namespace green::detail {

// Spins briefly, and then yields the CPU in case the lock's owner was preempted.
class Backoff {
 public:
  void pause() noexcept;

 private:
  int rounds_ = 0;
};

// Guards a few instructions. It must be released before any wait or switch.
class SpinLock {
 public:
  void lock() noexcept {
    for (Backoff backoff; locked_.exchange(true, std::memory_order_acquire);) backoff.pause();
  }
  void unlock() noexcept { locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> locked_{false};
};

}  // namespace green::detail
