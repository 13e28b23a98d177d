#pragma once

#include <pintrace/probes.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <green/scheduler.hpp>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "platform/stack_pool.hpp"
#include "scheduling/idle_carriers.hpp"
#include "scheduling/poller.hpp"
#include "scheduling/task.hpp"
#include "scheduling/timers.hpp"

namespace green::detail {

// The carriers of one scheduler, and what they share.
class CarrierGroup {
 public:
  CarrierGroup(const SchedulerOptions& options, void (*entry)());
  CarrierGroup(const CarrierGroup&) = delete;
  CarrierGroup& operator=(const CarrierGroup&) = delete;
  ~CarrierGroup();

  [[nodiscard]] std::uint64_t id() const noexcept { return id_; }
  [[nodiscard]] bool monitors_pin() const noexcept { return monitors_pin_; }
  [[nodiscard]] const pintrace_scheduler& record() const noexcept { return record_; }
  [[nodiscard]] auto thread_main() const noexcept { return thread_main_; }
  [[nodiscard]] const std::vector<std::unique_ptr<Carrier>>& carriers() const noexcept { return carriers_; }
  StackPool& stacks() noexcept { return stacks_; }
  Timers& timers() noexcept { return timers_; }
  Poller& poller() noexcept { return poller_; }
  IdleCarriers& idle() noexcept { return idle_; }

  // The shared queue takes threads that are woken from outside the group, and those that do not fit into a
  // carrier's own queue.
  void push_shared(Task& task) noexcept;
  // As push_shared, for a new thread. Returns false once the group is closed.
  bool admit(Task& task) noexcept;
  // Returns a chain of at most `most` threads.
  Task* pop_shared(std::size_t most) noexcept;
  [[nodiscard]] std::uint64_t shared_size() const noexcept {
    return __atomic_load_n(&record_.runnable, __ATOMIC_SEQ_CST);
  }

  void close() noexcept;
  // Call it after the group is closed. Returns whether the last thread has finished.
  bool await_last_thread(Deadline deadline);
  void join_carriers();
  // Called by a carrier that has found no work. Returns whether it should end.
  bool should_stop() noexcept;

 private:
  void run_carrier(std::size_t index);
  void append_shared(Task& task) noexcept;

  std::uint64_t id_;
  bool monitors_pin_;
  void (*thread_main_)();
  StackPool stacks_;
  Timers timers_;
  Poller poller_;
  std::vector<std::unique_ptr<Carrier>> carriers_;
  std::atomic<bool> closed_{false};
  IdleCarriers idle_;

  std::mutex mutex_;
  pintrace_scheduler record_{};
  Task* first_shared_ = nullptr;
  Task* last_shared_ = nullptr;
  std::uint64_t admitted_ = 0;
  std::size_t started_ = 0;
  std::exception_ptr start_failure_;
  bool stopped_ = false;
  std::condition_variable changed_;

  std::once_flag joined_;
  std::vector<std::thread> threads_;
};

}  // namespace green::detail
