#pragma once

#include <atomic>

namespace green::detail {

struct Task;
class WaitQueue;

// A thread's place in a queue. It lives on that thread's stack.
struct Waiter {
  Task* task = nullptr;
  WaitQueue* queue = nullptr;
  Waiter* next = nullptr;
  Waiter* previous = nullptr;
  std::atomic<bool> granted{false};
};

// Waiters in order of arrival. Whoever owns the queue supplies the lock.
class WaitQueue {
 public:
  [[nodiscard]] bool empty() const noexcept { return first_ == nullptr; }

  void push_back(Waiter& waiter) noexcept { link(waiter, last_, nullptr); }
  void push_front(Waiter& waiter) noexcept { link(waiter, nullptr, first_); }

  void remove(Waiter& waiter) noexcept {
    (waiter.previous != nullptr ? waiter.previous->next : first_) = waiter.next;
    (waiter.next != nullptr ? waiter.next->previous : last_) = waiter.previous;
    waiter.queue = nullptr;
    waiter.next = nullptr;
  }

  Waiter* pop() noexcept {
    Waiter* waiter = first_;
    if (waiter != nullptr) remove(*waiter);
    return waiter;
  }

  // Returns the waiters as a chain through `next`.
  Waiter* pop_all() noexcept {
    Waiter* chain = first_;
    for (Waiter* waiter = chain; waiter != nullptr; waiter = waiter->next) waiter->queue = nullptr;
    first_ = last_ = nullptr;
    return chain;
  }

 private:
  void link(Waiter& waiter, Waiter* previous, Waiter* next) noexcept {
    waiter.queue = this;
    waiter.previous = previous;
    waiter.next = next;
    (previous != nullptr ? previous->next : first_) = &waiter;
    (next != nullptr ? next->previous : last_) = &waiter;
  }

  Waiter* first_ = nullptr;
  Waiter* last_ = nullptr;
};

}  // namespace green::detail
