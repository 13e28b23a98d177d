#include <green/error.hpp>
#include <green/sync.hpp>

#include "api/entrant.hpp"
#include "api/lifecycle.hpp"

namespace green {

using detail::Interrupts;
using detail::Outcome;
using detail::Task;
using detail::Wait;

void Mutex::lock_or_wait() {
  Task& self = detail::current_task();
  detail::checkpoint(self);
  if (lock_.owner() == &self) throw Error(Errc::deadlock, "the caller already holds " + lock_.name());
  acquire(self);
}

void Mutex::acquire(Task& self) noexcept {
  if (lock_.try_acquire(self) || lock_.acquire_by_spinning(self)) return;
  Wait wait(self, PINTRACE_PARK, &lock_.record());
  if (wait.pins()) lock_.tell_owner_to(wait);
  detail::Entrant entrant(wait, /*is_traced=*/false);
  lock_.acquire_by_waiting(entrant);
}

bool Mutex::try_lock() { return lock_.try_acquire(detail::current_task()); }

void Mutex::unlock() {
  Task& self = detail::current_task();
  if (lock_.owner() != &self)
    throw Error(Errc::not_owner, "cannot unlock " + lock_.name() + " without holding it");
  lock_.release(self);
}

OsMutex::OsMutex(std::string_view name) : name_(name) {
  record_ = {.size = sizeof record_, .kind = PINTRACE_LOCK, .name = name_.c_str(), .owner = 0};
}

void OsMutex::lock() {
  if (try_lock()) return;
  Task& self = detail::current_task();
  const std::atomic_ref owner(record_.owner);
  // Tasks are never freed, so a tracer can read the owner's record although we keep no reference to it.
  pintrace_wait wait{};
  wait.size = sizeof wait;
  wait.operation = PINTRACE_PARK;
  wait.resource = &record_;
  wait.owner = reinterpret_cast<const pintrace_thread*>(owner.load(std::memory_order_relaxed));
  const pintrace_wait* outer = std::exchange(self.record.wait, &wait);
  const std::uint32_t status = self.status();
  ++self.record.waits;
  self.set_status(PINTRACE_WAITING);
  mutex_.lock();
  self.set_status(status);
  self.record.wait = outer;
  owner.store(reinterpret_cast<std::uint64_t>(&self), std::memory_order_relaxed);
}

bool OsMutex::try_lock() {
  const Task& self = detail::current_task();
  if (!mutex_.try_lock()) return false;
  std::atomic_ref(record_.owner).store(reinterpret_cast<std::uint64_t>(&self), std::memory_order_relaxed);
  return true;
}

void OsMutex::unlock() {
  std::atomic_ref(record_.owner).store(0, std::memory_order_relaxed);
  mutex_.unlock();
}

bool Condition::wait(std::unique_lock<Mutex>& held, Deadline deadline) {
  Task& self = detail::current_task();
  detail::interruptible_checkpoint(self);
  if (!held.owns_lock() || held.mutex()->lock_.owner() != &self) {
    throw Error(Errc::not_owner, "cannot wait on a condition without holding its mutex");
  }
  Mutex& mutex = *held.mutex();
  std::unique_lock queue_held(lock_);
  mutex.lock_.release(self);
  const Outcome outcome = Wait(self, PINTRACE_PARK, nullptr, deadline)
                              .for_purpose(purpose_, this)
                              .in_queue(waiters_, queue_held, Interrupts::heeded);
  mutex.acquire(self);
  return detail::succeeded(self, outcome);
}

void Condition::notify_one() noexcept {
  std::unique_lock held(lock_);
  detail::Waiter* waiter = waiters_.pop();
  held.unlock();
  detail::grant(waiter);
}

void Condition::notify_all() noexcept {
  std::unique_lock held(lock_);
  detail::Waiter* waiters = waiters_.pop_all();
  held.unlock();
  detail::grant(waiters);
}

bool Semaphore::acquire_until(Deadline deadline) {
  Task& self = detail::current_task();
  detail::interruptible_checkpoint(self);
  std::unique_lock held(lock_);
  if (permits_ > 0) {
    --permits_;
    return true;
  }
  const Outcome outcome = Wait(self, PINTRACE_PARK, nullptr, deadline)
                              .for_purpose(purpose_, this)
                              .in_queue(waiters_, held, Interrupts::heeded);
  return detail::succeeded(self, outcome);
}

bool Semaphore::try_acquire() noexcept {
  const std::lock_guard held(lock_);
  if (permits_ == 0) return false;
  --permits_;
  return true;
}

void Semaphore::release(std::size_t permits) noexcept {
  detail::WaitQueue served;
  std::unique_lock held(lock_);
  for (; permits > 0 && !waiters_.empty(); --permits) served.push_back(*waiters_.pop());
  permits_ += permits;
  detail::Waiter* chain = served.pop_all();
  held.unlock();
  detail::grant(chain);
}

}  // namespace green
