#include <green/detail/owned_lock.hpp>

#include "api/entrant.hpp"
#include "platform/processor.hpp"

namespace green::detail {
namespace {

constexpr std::uint64_t kQueued = PINTRACE_OWNER_AWAITED;
constexpr std::uint64_t kQueuesLocked = 2;

// A newly arrived thread may take the lock before a woken one gets to it, which is good for throughput. Once
// a waiter has lost this many times, the lock is handed to it directly.
constexpr int kMostLosses = 4;
constexpr int kSpins = 30;

std::uint64_t word_of(const Task* task) noexcept { return reinterpret_cast<std::uint64_t>(task); }
Task* owner_in(std::uint64_t word) noexcept { return reinterpret_cast<Task*>(word & PINTRACE_OWNER_MASK); }

bool try_lock_queues(std::uint64_t& place, std::uint64_t& seen) noexcept {
  const std::atomic_ref word(place);
  seen = word.load(std::memory_order_relaxed) & ~kQueuesLocked;
  return word.compare_exchange_strong(seen, seen | kQueuesLocked, std::memory_order_acquire);
}

[[gnu::cold, gnu::noinline]] std::uint64_t lock_queues_slowly(std::uint64_t& place) noexcept {
  std::uint64_t seen = 0;
  for (Backoff backoff; !try_lock_queues(place, seen);) backoff.pause();
  return seen;
}

}  // namespace

OwnedLock::OwnedLock(pintrace_resource_kind kind, std::string_view name) : name_(name) {
  record_ = {.size = sizeof record_, .kind = kind, .name = name_.c_str(), .owner = 0};
}

bool OwnedLock::try_acquire_slowly(Task& self) noexcept {
  const std::atomic_ref word(record_.owner);
  Backoff backoff;
  for (std::uint64_t seen = word.load(std::memory_order_relaxed); owner_in(seen) == nullptr;) {
    if ((seen & kQueuesLocked) != 0) {
      backoff.pause();
      seen = word.load(std::memory_order_relaxed);
    } else if (word.compare_exchange_weak(seen, seen | word_of(&self), std::memory_order_acq_rel)) {
      return true;
    }
  }
  return false;
}

bool OwnedLock::acquire_by_spinning(Task& self) noexcept {
  for (int spin = 0; spin < kSpins; ++spin) {
    const Task* current_owner = owner();
    if (current_owner == nullptr) {
      if (try_acquire(self)) return true;
    } else if (current_owner->status() != PINTRACE_RUNNABLE) {
      return false;
    }
    cpu_relax();
  }
  return false;
}

// Returns the owner, who cannot change until unlock_queues.
[[gnu::always_inline]] inline Task* OwnedLock::lock_queues() noexcept {
  std::uint64_t seen = 0;
  return owner_in(try_lock_queues(record_.owner, seen) ? seen : lock_queues_slowly(record_.owner));
}

void OwnedLock::unlock_queues(Task* owner) noexcept {
  const bool queued = !unmounted_entrants_.empty() || !mounted_entrants_.empty();
  std::atomic_ref(record_.owner).store(word_of(owner) | (queued ? kQueued : 0), std::memory_order_release);
}

WaitQueue& OwnedLock::queue_for(const Entrant& entrant) noexcept {
  return entrant.wait.unmounts() ? unmounted_entrants_ : mounted_entrants_;
}

void OwnedLock::tell_owner_to(Wait& wait) noexcept {
  Task* current_owner = lock_queues();
  wait.note_owner(current_owner);
  unlock_queues(current_owner);
}

void OwnedLock::acquire_by_waiting(Entrant& entrant) noexcept {
  Task& self = *entrant.task;
  for (bool woken = false;; woken = true) {
    if (self.has_request(kSuspend)) {
      give_up_turn(entrant);
      entrant.wait.halt_while_suspended();
    }
    Task* current_owner = lock_queues();
    if (current_owner == nullptr || current_owner == &self) {
      if (entrant.queue != nullptr) entrant.queue->remove(entrant);
      return unlock_queues(&self);
    }
    if (entrant.queue == nullptr && woken) {
      ++entrant.losses;
      queue_for(entrant).push_front(entrant);
    } else if (entrant.queue == nullptr) {
      queue_for(entrant).push_back(entrant);
    }
    unlock_queues(current_owner);
    entrant.wait.drop_deadline_and_interrupts();
    entrant.wait.block();
  }
}

// Takes a suspended thread out of the queue. If it was already woken or given the lock, that passes to the
// next waiter.
void OwnedLock::give_up_turn(Entrant& entrant) noexcept {
  Task* current_owner = lock_queues();
  if (entrant.queue != nullptr) entrant.queue->remove(entrant);
  if (current_owner == nullptr || current_owner == entrant.task)
    return release_and_unlock_queues(*entrant.task);
  unlock_queues(current_owner);
}

void OwnedLock::release(Task& self) noexcept {
  const std::atomic_ref word(record_.owner);
  std::uint64_t seen = word.load(std::memory_order_relaxed);
  if (seen == word_of(&self) && word.compare_exchange_strong(seen, 0, std::memory_order_release)) return;
  lock_queues();
  release_and_unlock_queues(self);
}

[[gnu::always_inline]] inline void OwnedLock::release_and_unlock_queues(Task& self) noexcept {
  Task* next_owner = nullptr;
  const auto choose = [&](WaitQueue& queue) -> Task* {
    auto* entrant = static_cast<Entrant*>(queue.pop());
    if (entrant == nullptr) return nullptr;
    if (entrant->traced) entrant->wait.note_waker(&self);
    if (entrant->losses >= kMostLosses) next_owner = entrant->task;
    return entrant->task;
  };
  Task* unmounted = choose(unmounted_entrants_);
  // Never hand the lock to a thread without a carrier while one with a carrier waits for it.
  if (!mounted_entrants_.empty()) next_owner = nullptr;
  Task* mounted = choose(mounted_entrants_);
  unlock_queues(next_owner);
  if (mounted != nullptr) wake(*mounted);
  if (unmounted != nullptr) wake(*unmounted);
}

void OwnedLock::release_and_join_wait_set(Entrant& entrant) noexcept {
  lock_queues();
  wait_set_.push_back(entrant);
  release_and_unlock_queues(*entrant.task);
}

bool OwnedLock::leave_wait_set(Entrant& entrant) noexcept {
  Task* current_owner = lock_queues();
  const bool waiting = entrant.queue == &wait_set_;
  if (waiting) wait_set_.remove(entrant);
  entrant.traced = false;
  unlock_queues(current_owner);
  return waiting;
}

// A notified thread moves to the queue of entrants and stays asleep, since it would only find the lock taken.
void OwnedLock::notify(Task& self, const Monitor& monitor, bool all) noexcept {
  lock_queues();
  while (auto* entrant = static_cast<Entrant*>(wait_set_.pop())) {
    if (std::exchange(entrant->traced, false)) entrant->wait.note_waker(&self);
    entrant->wait.show_reentering(monitor);
    queue_for(*entrant).push_back(*entrant);
    entrant->granted.store(true, std::memory_order_release);
    if (!all) break;
  }
  unlock_queues(&self);
}

}  // namespace green::detail
