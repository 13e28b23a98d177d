#include "scheduling/wait.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <green/error.hpp>

namespace green::detail {

void Wait::keep(const pintrace_thread*& slot, Task* task) noexcept {
  if (task == nullptr) return;
  retain(*task);
  if (slot != nullptr) release(*task_of(slot));
  slot = &task->record;
}

void Wait::begin_pin() noexcept {
  if (pinned_ || !self_.is_green()) return;
  pinned_ = true;
  self_.carrier->begin_pin(self_, record_, causes_, nullptr);
}

void Wait::block_os_thread() noexcept {
  if (!pinned_ && deadline_.has_passed()) {
    expired_ = true;
    return;
  }
  begin_pin();
  std::uint32_t awake = kAwake;
  if (self_.signal.compare_exchange_strong(awake, kAsleepOnFutex)) {
    expired_ = !futex_wait(self_.signal, kAsleepOnFutex, deadline_);
  }
  self_.signal.exchange(kAwake);
}

bool Wait::block_on_fd(int fd, short events) {
  expired_ = deadline_.has_passed();
  if (expired_) return false;
  UniqueFd& wake_fd = self_.is_green() ? self_.carrier->wake_fd() : self_.own_wake_fd;
  if (wake_fd.get() < 0) wake_fd = UniqueFd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd");
  self_.poll_wake_fd = wake_fd.get();

  begin_pin();
  std::array<pollfd, 2> fds{{{fd, events, 0}, {wake_fd.get(), POLLIN, 0}}};
  std::uint32_t awake = kAwake;
  if (self_.signal.compare_exchange_strong(awake, kAsleepInPoll)) {
    const timespec left = to_timespec(std::max(deadline_.time() - Clock::now(), Clock::duration::zero()));
    ppoll(fds.data(), fds.size(), deadline_.is_never() ? nullptr : &left, nullptr);
  }
  self_.signal.exchange(kAwake);
  if (eventfd_t count = 0; fds[1].revents != 0) eventfd_read(wake_fd.get(), &count);
  return fds[0].revents != 0;
}

void Wait::set_alarm() noexcept {
  Alarm& alarm = alarm_.emplace();
  alarm.time = deadline_.time();
  alarm.task = &self_;
  alarm.shard = self_.carrier->index();
  self_.group->timers().set(alarm);
}

void Wait::drop_deadline() noexcept {
  if (alarm_) self_.group->timers().cancel(*alarm_);
  alarm_.reset();
  expired_ = false;
  deadline_ = {};
}

void Wait::drop_deadline_and_interrupts() noexcept {
  if (!deadline_.is_never()) drop_deadline();
  ignoring_interrupts_ = true;
  self_.ignores_interrupts.store(true, std::memory_order_relaxed);
}

Outcome Wait::in_queue(WaitQueue& queue, std::unique_lock<SpinLock>& held, Interrupts interrupts) noexcept {
  Waiter waiter{.task = &self_};
  const auto granted = [&] { return waiter.granted.load(std::memory_order_acquire); };
  queue.push_back(waiter);
  held.unlock();
  const Outcome outcome = until(granted, interrupts);
  if (outcome == Outcome::done) return outcome;

  held.lock();
  const bool still_queued = waiter.queue != nullptr;
  if (still_queued) queue.remove(waiter);
  held.unlock();
  return still_queued ? outcome : until(granted, Interrupts::ignored);
}

void Wait::keep_carrier() noexcept {
  causes_ |= PINTRACE_CAUSE_SUSPENDED;
  unmounts_ = false;
}

void Wait::halt() noexcept {
  const Deadline deadline = std::exchange(deadline_, {});
  const bool expired = expired_;
  while ((self_.requests.fetch_or(kHalted) & kSuspend) != 0) block();
  self_.requests.fetch_and(~kHalted);
  deadline_ = deadline;
  expired_ = expired;
}

void Wait::clean_up() noexcept {
  if (pinned_) self_.carrier->end_pin();
  if (alarm_) self_.group->timers().cancel(*alarm_);
  // The store is a full barrier. An interrupter that saw `ignores_interrupts` set, and so did not wake us,
  // has raised its request before we next read the requests.
  if (ignoring_interrupts_) self_.ignores_interrupts.store(false);
  for (const pintrace_thread* thread : {record_.owner, record_.waker}) {
    if (thread != nullptr) release(*task_of(thread));
  }
}

void stay_unmounted_while_suspended(Task& self) noexcept {
  if ((self.status() & PINTRACE_UNMOUNTED) == 0) return;  // a yield that found nothing else to run
  Wait wait(self, PINTRACE_PARK);
  wait.show_state(PINTRACE_RUNNABLE);
  wait.halt_while_suspended();
}

void honour_requests(Task& self) {
  if (self.has_request(kSuspend)) {
    Wait wait(self, PINTRACE_PARK);
    wait.keep_carrier();
    wait.show_state(PINTRACE_RUNNABLE);
    wait.halt_while_suspended();
  }
  if (!self.has_request(kStop)) return;
  std::unique_lock held(self.lock);
  self.requests.fetch_and(~kStop);
  const std::exception_ptr exception = std::exchange(self.stop_exception, nullptr);
  held.unlock();
  std::rethrow_exception(exception);
}

void throw_interruption(Task& self) {
  checkpoint(self);
  self.requests.fetch_and(~kInterrupt);
  throw Error(Errc::interrupted, "the thread was interrupted");
}

void interrupt(Task& task) noexcept {
  task.requests.fetch_or(kInterrupt);
  if (!task.ignores_interrupts.load()) wake(task);
}

}  // namespace green::detail
