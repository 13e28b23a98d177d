#pragma once

#include <pintrace/probes.h>

#include <cstdint>
#include <green/detail/wait_queue.hpp>
#include <string>
#include <string_view>

namespace green {
class Monitor;
}

namespace green::detail {

class Wait;
struct Entrant;

// The exclusive lock under Monitor and Mutex. One word contains the owner, a "threads are queued" bit and the
// lock of the queues, so releasing ends with a single store and the next owner may destroy the object.
class OwnedLock {
 public:
  OwnedLock(pintrace_resource_kind kind, std::string_view name);
  OwnedLock(const OwnedLock&) = delete;
  OwnedLock& operator=(const OwnedLock&) = delete;
  ~OwnedLock() = default;

  [[nodiscard]] const pintrace_resource& record() const noexcept { return record_; }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] Task* owner() const noexcept {
    return reinterpret_cast<Task*>(__atomic_load_n(&record_.owner, __ATOMIC_ACQUIRE) & PINTRACE_OWNER_MASK);
  }

  bool try_acquire(Task& self) noexcept {
    std::uint64_t free = 0;
    return __atomic_compare_exchange_n(&record_.owner, &free, reinterpret_cast<std::uint64_t>(&self), false,
                                       __ATOMIC_ACQ_REL, __ATOMIC_RELAXED) ||
           try_acquire_slowly(self);
  }
  // Worth trying while the owner is running on another CPU.
  bool acquire_by_spinning(Task& self) noexcept;
  void acquire_by_waiting(Entrant& entrant) noexcept;
  void release(Task& self) noexcept;
  void tell_owner_to(Wait& wait) noexcept;

  // Releases the lock and joins the wait set in one step.
  void release_and_join_wait_set(Entrant& entrant) noexcept;
  // Returns false if the entrant was notified first.
  bool leave_wait_set(Entrant& entrant) noexcept;
  void notify(Task& self, const Monitor& monitor, bool all) noexcept;

 private:
  bool try_acquire_slowly(Task& self) noexcept;
  Task* lock_queues() noexcept;
  void unlock_queues(Task* owner) noexcept;
  void release_and_unlock_queues(Task& self) noexcept;
  void give_up_turn(Entrant& entrant) noexcept;
  WaitQueue& queue_for(const Entrant& entrant) noexcept;

  pintrace_resource record_{};
  // A release wakes one thread from each of two queues. With a single queue, it might wake only an unmounted
  // thread, which can never run if every carrier is pinned by a thread further back in that queue.
  WaitQueue unmounted_entrants_;
  WaitQueue mounted_entrants_;
  WaitQueue wait_set_;
  std::string name_;
};

}  // namespace green::detail
