#pragma once

#include <pintrace/probes.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "platform/processor.hpp"
#include "scheduling/carrier_group.hpp"
#include "scheduling/run_queue.hpp"
#include "scheduling/task.hpp"
#include "scheduling/task_pool.hpp"

namespace green::detail {

// An OS thread that runs green threads. They switch straight to one another; the carrier's own stack is used
// only while it has none. carrier.cpp does the switching, and carrier_search.cpp finds the work.
class alignas(kCacheLine) Carrier {
 public:
  enum class Departure { yield, sleep, exit };

  // Call it on the OS thread that is to be the carrier.
  Carrier(CarrierGroup& group, std::size_t index);
  Carrier(const Carrier&) = delete;
  Carrier& operator=(const Carrier&) = delete;
  ~Carrier();

  // Returns the calling OS thread's carrier, or null. The result is valid until the caller's next switch.
  static Carrier* current() noexcept;

  [[nodiscard]] CarrierGroup& group() const noexcept { return group_; }
  [[nodiscard]] std::size_t index() const noexcept { return index_; }
  [[nodiscard]] Task* mounted() const noexcept { return task_of(record_->mounted); }
  [[nodiscard]] std::uint64_t started() const noexcept { return started_.load(); }
  [[nodiscard]] std::uint64_t finished() const noexcept { return finished_.load(); }
  TaskCache& tasks() noexcept { return tasks_; }
  UniqueFd& wake_fd() noexcept { return wake_fd_; }

  void run() noexcept;

  void start(Task& task) noexcept {
    started_.store(started_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    enqueue(task);
  }

  void enqueue(Task& task) noexcept {
    const std::uint32_t size = queue_.push(task);
    if (size == 0) return group_.push_shared(task);
    group_.idle().announce_work(/*urgent=*/size > 1);
  }

  // Unmounts `self`, which shows `status` once it is off its stack. Returns when it is mounted again, perhaps
  // on another carrier; a yield returns at once if nothing else wants to run.
  void depart(Task& self, Departure departure, std::uint32_t status) noexcept;
  // The first thing that a new thread does.
  void begin_thread(Task& self) noexcept;

  void begin_pin(const Task& self, const pintrace_wait& wait, std::uint32_t causes,
                 const char* phrase) noexcept;
  void end_pin() noexcept { pintrace_pin_end(record_.get()); }

 private:
  // The C++ runtime's per-thread exception state (Itanium C++ ABI, 2.2.2), which must follow the green
  // thread.
  struct ExceptionState {
    void* caught = nullptr;
    unsigned int uncaught = 0;
  };
  struct RecordRelease {
    void operator()(pintrace_carrier* record) const noexcept { pintrace_carrier_stop(record); }
  };

  void enter(Task& next) noexcept;
  void depart_saving_state(Task& self, Departure departure, std::uint32_t status) noexcept;
  void settle_departed() noexcept;
  bool give_stack(Task& task) noexcept;
  void retire(Task& task) noexcept;

  Task* next_runnable() noexcept {
    if (--switches_until_check_ == 0) check_other_work();
    Task* task = queue_.pop();
    if (task != nullptr || group_.shared_size() == 0) return task;
    take_shared();
    return queue_.pop();
  }
  void check_other_work() noexcept;
  void take_shared() noexcept;
  void steal_from_neighbour() noexcept;
  void poll(int timeout_ms, IdleCarriers::Activity activity) noexcept;
  Task* search() noexcept;
  bool steal() noexcept;
  [[nodiscard]] bool any_work() const noexcept;
  [[nodiscard]] std::uint64_t mounts() const noexcept {
    return __atomic_load_n(&record_->mounts, __ATOMIC_RELAXED);
  }
  [[nodiscard]] std::uint64_t mounts_in_group() const noexcept;

  CarrierGroup& group_;
  std::size_t index_;
  std::unique_ptr<pintrace_carrier, RecordRelease> record_;
  RunQueue queue_;

  alignas(kCacheLine) ExceptionState* exceptions_;
  Task* departed_ = nullptr;
  Departure departure_ = Departure::yield;
  std::uint32_t departed_status_ = 0;
  std::uint32_t switches_until_check_ = 1;
  std::uint32_t switches_between_checks_ = 1;
  std::atomic<std::uint64_t> started_{0};
  std::atomic<std::uint64_t> finished_{0};
  TaskCache tasks_;
  std::size_t spare_stack_count_ = 0;
  std::array<std::byte*, 64> spare_stacks_{};

  pintrace_context home_{};
  [[no_unique_address]] SanitizerFiber home_fiber_;
  Clock::time_point last_check_;
  Clock::time_point last_round_;
  std::size_t neighbour_ = 0;
  std::vector<std::uint64_t> neighbour_mounts_;
  UniqueFd wake_fd_;
  Poller::Events events_{};
};

// Makes the task's current or next block() return.
void wake(Task& task) noexcept;

// Wakes a waiter that has been taken off its queue, or every one of a chain.
void grant(Waiter* chain) noexcept;

inline void retain(Task& task) noexcept { task.references.fetch_add(1, std::memory_order_relaxed); }
void release(Task& task) noexcept;

// Marks the task as finished, and lets its joiners go.
void publish_end(Task& task) noexcept;

}  // namespace green::detail
