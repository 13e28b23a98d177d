#pragma once

#include <pintrace/probes.h>

#include <cstdint>
#include <green/detail/spin_lock.hpp>
#include <green/detail/wait_queue.hpp>
#include <green/time.hpp>
#include <mutex>
#include <optional>

#include "scheduling/carrier.hpp"
#include "scheduling/task.hpp"
#include "scheduling/timers.hpp"

namespace green::detail {

enum class Outcome { done, timed_out, interrupted };
enum class Interrupts : bool { ignored, heeded };

// One wait of the calling thread, however many times it blocks. This is the one place that decides between
// unmounting and pinning, and that publishes the thread's state and its pin.
class Wait {
 public:
  Wait(Task& self, pintrace_operation operation, const pintrace_resource* resource = nullptr,
       Deadline deadline = {}) noexcept
      : self_(self),
        record_{sizeof record_, operation, resource, nullptr, nullptr, 0, 0, 0, 0, 0, nullptr},
        outer_(std::exchange(self.record.wait, &record_)),
        outer_status_(self.status()),
        deadline_(deadline),
        causes_(self.pin_causes() | operation_cause(self, operation)),
        unmounts_(self.is_green() && causes_ == 0) {
    ++self.record.waits;
    if (operation == PINTRACE_MONITOR_ENTER) {
      show_state(PINTRACE_BLOCKED);
    } else {
      show_state(deadline.is_never() ? PINTRACE_WAITING : PINTRACE_TIMED_WAITING);
    }
  }
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait() {
    if (pinned_ || alarm_ || ignoring_interrupts_ || record_.owner != nullptr || record_.waker != nullptr)
      clean_up();
    self_.record.wait = outer_;
    self_.set_status(outer_status_);
  }

  [[nodiscard]] Task& task() const noexcept { return self_; }
  [[nodiscard]] pintrace_wait& record() noexcept { return record_; }
  [[nodiscard]] bool unmounts() const noexcept { return unmounts_; }
  [[nodiscard]] bool pins() const noexcept { return self_.is_green() && !unmounts_; }

  Wait& for_purpose(pintrace_purpose purpose, const void* subject) noexcept {
    record_.purpose = purpose;
    record_.subject = subject;
    return *this;
  }

  // Publishes the state. For a thread that will unmount, that is put off until it has unmounted.
  void show_state(pintrace_status state) noexcept {
    state_ = state;
    if (!unmounts_) self_.set_status(state);
  }

  // Publishes that a monitor wait now waits only to get the monitor back. The notifier may call this too.
  void show_reentering(const Monitor& monitor) noexcept {
    __atomic_store_n(&record_.reentering, 1, __ATOMIC_RELAXED);
    self_.pending_monitor.store(&monitor, std::memory_order_release);
  }

  // Records a thread for traces. The caller makes sure that it is alive now, and the wait keeps it alive.
  void note_owner(Task* owner) noexcept { keep(record_.owner, owner); }
  void note_waker(Task* waker) noexcept { keep(record_.waker, waker); }

  // Blocks until a wake() or the deadline, or for no reason.
  void block() noexcept {
    block_hoping_for([] { return false; });
  }
  // Like block(). If `done()` is true afterwards, it skips a full barrier, which the caller must then supply
  // before it reads the thread's requests.
  template <class Predicate>
  void block_hoping_for(Predicate done) noexcept {
    if (!unmounts_) return block_os_thread();
    if (!deadline_.is_never() && !alarm_) set_alarm();
    if (self_.signal.load() != kWoken) self_.carrier->depart(self_, Carrier::Departure::sleep, state_);
    if (done()) {
      self_.signal.store(kAwake, std::memory_order_relaxed);
    } else {
      self_.signal.exchange(kAwake);
    }
  }
  // As block(), for a wait that does not unmount, but also until `fd` has one of `events`.
  // Returns whether it has.
  bool block_on_fd(int fd, short events);

  [[nodiscard]] bool expired() const noexcept {
    return expired_ || (alarm_ && alarm_->rang.load(std::memory_order_acquire));
  }
  [[nodiscard]] bool interrupted() const noexcept { return self_.has_request(kInterrupt | kStop); }

  // The rest of the wait has no deadline and ignores interrupts.
  void drop_deadline_and_interrupts() noexcept;

  // Blocks until `done()`. A suspended thread does not come out before it is resumed.
  template <class Predicate>
  Outcome until(Predicate done, Interrupts interrupts) noexcept {
    if (interrupts == Interrupts::ignored) drop_deadline_and_interrupts();
    for (;; block()) {
      halt_while_suspended();
      if (done()) return Outcome::done;
      if (interrupts == Interrupts::heeded && interrupted()) return Outcome::interrupted;
      if (expired()) return Outcome::timed_out;
    }
  }

  // Joins `queue`, unlocks `held`, and blocks until granted. A thread that gives up has left the queue.
  Outcome in_queue(WaitQueue& queue, std::unique_lock<SpinLock>& held, Interrupts interrupts) noexcept;

  void halt_while_suspended() noexcept {
    if (self_.has_request(kSuspend)) halt();
  }
  // Keeps the carrier during the wait, as a thread must that was suspended while mounted.
  void keep_carrier() noexcept;

 private:
  static std::uint32_t operation_cause(const Task& self, pintrace_operation operation) noexcept {
    if (operation == PINTRACE_CLASS_INIT) return PINTRACE_CAUSE_CLASS_INIT_WAIT;
    const bool on_monitor = operation == PINTRACE_MONITOR_ENTER || operation == PINTRACE_MONITOR_WAIT;
    return on_monitor && self.monitors_pin ? PINTRACE_CAUSE_MONITOR_OPERATION : 0;
  }
  static void keep(const pintrace_thread*& slot, Task* task) noexcept;

  void block_os_thread() noexcept;
  void begin_pin() noexcept;
  void set_alarm() noexcept;
  void drop_deadline() noexcept;
  void halt() noexcept;
  void clean_up() noexcept;

  Task& self_;
  pintrace_wait record_;
  const pintrace_wait* outer_;  // a monitor listener may wait inside a wait
  std::uint32_t outer_status_;
  Deadline deadline_;
  std::uint32_t causes_;
  pintrace_status state_ = PINTRACE_WAITING;
  bool unmounts_;
  bool pinned_ = false;
  bool expired_ = false;
  bool ignoring_interrupts_ = false;
  std::optional<Alarm> alarm_;
};

void stay_unmounted_while_suspended(Task& self) noexcept;

// Call it when a thread has just been mounted. If the thread was suspended meanwhile, it unmounts again
// before anyone sees it run.
inline void come_back_mounted(Task& self) noexcept {
  if (self.has_request(kSuspend)) stay_unmounted_while_suspended(self);
  self.set_status(PINTRACE_RUNNABLE);
}

void honour_requests(Task& self);

// Where a runtime call halts for a suspension and throws for a stop.
inline void checkpoint(Task& self) {
  if (self.has_request(kSuspend | kStop)) honour_requests(self);
}

// Throws what ended a wait as Outcome::interrupted.
[[noreturn]] void throw_interruption(Task& self);

// A checkpoint that also throws for a pending interrupt.
inline void interruptible_checkpoint(Task& self) {
  checkpoint(self);
  if (self.has_request(kInterrupt)) throw_interruption(self);
}

// Returns whether the wait got what it waited for.
inline bool succeeded(Task& self, Outcome outcome) {
  if (outcome == Outcome::interrupted) throw_interruption(self);
  return outcome == Outcome::done;
}

void interrupt(Task& task) noexcept;

}  // namespace green::detail
