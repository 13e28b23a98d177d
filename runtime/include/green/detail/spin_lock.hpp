#pragma once

#include <atomic>

namespace green::detail {

// Spins briefly, then gives the CPU to whoever was preempted while holding what we want.
class Backoff {
 public:
  void pause() noexcept;

 private:
  int rounds_ = 0;
};

// Guards a few instructions. Never held across a wait or a switch.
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
