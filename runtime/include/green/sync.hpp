// Locks whose owners can unmount, whatever `monitors_pin` says.
#pragma once

#include <cstddef>
#include <green/detail/caller_frame.hpp>
#include <green/detail/owned_lock.hpp>
#include <green/detail/spin_lock.hpp>
#include <green/detail/wait_queue.hpp>
#include <green/time.hpp>
#include <mutex>
#include <string_view>

namespace green {

// Not reentrant: locking it twice throws Errc::deadlock. Waiting for it is not interruptible.
class Mutex {
 public:
  explicit Mutex(std::string_view name = "green::Mutex") : lock_(PINTRACE_LOCK, name) {}

  void lock() {
    lock_or_wait();
    detail::keep_caller_frame();
  }
  bool try_lock();
  void unlock();

 private:
  friend class Condition;
  void lock_or_wait();
  void acquire(detail::Task& self) noexcept;

  detail::OwnedLock lock_;
};

// A std::mutex whose owner a tracer can name. A waiter blocks its carrier, so owning one across a wait can
// hang the scheduler. Use it for code that must keep an OS mutex, and Mutex otherwise.
class OsMutex {
 public:
  explicit OsMutex(std::string_view name = "green::OsMutex");

  void lock();
  bool try_lock();
  void unlock();

 private:
  std::mutex mutex_;
  std::string name_;
  pintrace_resource record_{};
};

class Condition {
 public:
  Condition() = default;

  // Returns false if the deadline came first. Interruptible. However it ends, the caller owns the mutex
  // again.
  bool wait(std::unique_lock<Mutex>& held, Deadline deadline = {});
  void notify_one() noexcept;
  void notify_all() noexcept;

 private:
  template <class T>
  friend class Channel;
  explicit Condition(pintrace_purpose purpose) : purpose_(purpose) {}

  pintrace_purpose purpose_ = PINTRACE_FOR_CONDITION;
  detail::SpinLock lock_;
  detail::WaitQueue waiters_;
};

// Hands out permits in order of arrival.
class Semaphore {
 public:
  explicit Semaphore(std::size_t permits) : permits_(permits) {}

  // Interruptible.
  void acquire() {
    acquire_until({});
    detail::keep_caller_frame();
  }
  // Returns false if the deadline came first.
  bool acquire_until(Deadline deadline);
  bool try_acquire() noexcept;
  void release(std::size_t permits = 1) noexcept;

 private:
  friend class Timer;

  pintrace_purpose purpose_ = PINTRACE_FOR_SEMAPHORE;
  detail::SpinLock lock_;
  std::size_t permits_;
  detail::WaitQueue waiters_;
};

}  // namespace green
