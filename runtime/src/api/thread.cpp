#include <sched.h>

#include <green/error.hpp>
#include <green/thread.hpp>

#include "api/lifecycle.hpp"
#include "scheduling/wait.hpp"

namespace green {

using detail::Interrupts;
using detail::Outcome;
using detail::Permit;
using detail::Task;
using detail::Wait;

Thread::Thread(const Thread& other) noexcept : task_(other.task_) {
  if (task_ != nullptr) detail::retain(*task_);
}

Thread::~Thread() {
  if (task_ != nullptr) detail::release(*task_);
}

Thread Thread::current() {
  Task& self = detail::current_task();
  detail::retain(self);
  return Thread(&self);
}

Task& Thread::task() const {
  if (task_ == nullptr) throw Error(Errc::invalid_thread, "the handle refers to no thread");
  return *task_;
}

Task& Thread::live_task() const {
  if (task().is_finished()) throw Error(Errc::thread_not_alive, "thread " + name() + " has finished");
  return *task_;
}

std::uint64_t Thread::id() const { return task().record.id; }
const std::string& Thread::name() const { return task().name; }
bool Thread::is_green() const { return task().is_green(); }

ThreadState Thread::state() const {
  static_assert(static_cast<int>(ThreadState::terminated) == PINTRACE_TERMINATED &&
                static_cast<int>(ThreadState::runnable) == PINTRACE_RUNNABLE &&
                static_cast<int>(ThreadState::blocked) == PINTRACE_BLOCKED &&
                static_cast<int>(ThreadState::waiting) == PINTRACE_WAITING &&
                static_cast<int>(ThreadState::timed_waiting) == PINTRACE_TIMED_WAITING);
  const auto state = static_cast<ThreadState>(task().status() & PINTRACE_STATE_MASK);
  // A notified thread stays asleep until the monitor is free, but its state is reported as blocked.
  const bool waiting = state == ThreadState::waiting || state == ThreadState::timed_waiting;
  return waiting && pending_monitor() != nullptr ? ThreadState::blocked : state;
}

bool Thread::is_mounted() const {
  const std::uint32_t status = task().status();
  return is_green() && status != PINTRACE_TERMINATED && (status & PINTRACE_UNMOUNTED) == 0;
}

const Monitor* Thread::pending_monitor() const { return task().pending_monitor.load(); }

bool Thread::join_until(Deadline deadline) const {
  Task& target = task();
  if (!target.is_finished()) {
    Task& self = detail::current_task();
    if (&self == &target) throw Error(Errc::deadlock, "a thread cannot join itself");
    detail::interruptible_checkpoint(self);
    std::unique_lock held(target.lock);
    if (!target.is_finished()) {
      const Outcome outcome = Wait(self, PINTRACE_PARK, nullptr, deadline)
                                  .for_purpose(PINTRACE_FOR_THREAD, &target.record)
                                  .in_queue(target.joiners, held, Interrupts::heeded);
      if (!detail::succeeded(self, outcome)) return false;
    }
  }
  if (target.failure) {
    target.failure_seen = true;
    std::rethrow_exception(target.failure);
  }
  return true;
}

void Thread::unpark() const {
  if (task().permit.exchange(Permit::available) == Permit::awaited) detail::wake(*task_);
}

void Thread::interrupt() const { detail::interrupt(task()); }
bool Thread::is_interrupted() const { return task().has_request(detail::kInterrupt); }

bool clear_interrupt() {
  return (detail::current_task().requests.fetch_and(~detail::kInterrupt) & detail::kInterrupt) != 0;
}

void yield() {
  Task& self = detail::current_task();
  detail::checkpoint(self);
  if (!self.is_green()) {
    sched_yield();
  } else if (self.pin_causes() == 0) {
    self.carrier->depart(self, detail::Carrier::Departure::yield, PINTRACE_RUNNABLE);
    detail::come_back_mounted(self);
  }
}

void detail::sleep(Deadline deadline) {
  Task& self = current_task();
  interruptible_checkpoint(self);
  if (deadline.has_passed()) return yield();
  const Outcome outcome =
      Wait(self, PINTRACE_SLEEP, nullptr, deadline).until([] { return false; }, Interrupts::heeded);
  succeeded(self, outcome);
}

void detail::park(Deadline deadline) {
  Task& self = current_task();
  checkpoint(self);
  if (self.permit.exchange(Permit::awaited) != Permit::available) {
    Wait(self, PINTRACE_PARK, nullptr, deadline)
        .until([&] { return self.permit.load() == Permit::available; }, Interrupts::heeded);
  }
  self.permit.exchange(Permit::none);
  checkpoint(self);
}

}  // namespace green
