#include "scheduling/timers.hpp"

#include <sys/timerfd.h>

#include <algorithm>
#include <utility>

namespace green::detail {
namespace {

Alarm* meld(Alarm* first, Alarm* second) noexcept {
  if (first == nullptr) return second;
  if (second == nullptr) return first;
  if (second->time < first->time) std::swap(first, second);
  second->sibling = std::exchange(first->child, second);
  if (second->sibling != nullptr) second->sibling->before = second;
  second->before = first;
  return first;
}

// Melds a list of siblings in pairs from the left, then the pairs from the right.
Alarm* meld_siblings(Alarm* list) noexcept {
  Alarm* pairs = nullptr;
  while (list != nullptr) {
    Alarm* first = list;
    Alarm* second = std::exchange(first->sibling, nullptr);
    list = second != nullptr ? std::exchange(second->sibling, nullptr) : nullptr;
    Alarm* pair = meld(first, second);
    pair->sibling = std::exchange(pairs, pair);
  }
  Alarm* root = nullptr;
  while (pairs != nullptr) {
    Alarm* pair = pairs;
    pairs = std::exchange(pair->sibling, nullptr);
    root = meld(root, pair);
  }
  return root;
}

}  // namespace

void AlarmHeap::add(Alarm& alarm) noexcept { root_ = meld(root_, &alarm); }

void AlarmHeap::remove(Alarm& alarm) noexcept {
  Alarm* children = meld_siblings(std::exchange(alarm.child, nullptr));
  if (&alarm == root_) {
    root_ = children;
    return;
  }
  (alarm.before->child == &alarm ? alarm.before->child : alarm.before->sibling) = alarm.sibling;
  if (alarm.sibling != nullptr) alarm.sibling->before = alarm.before;
  alarm.sibling = nullptr;
  root_ = meld(root_, children);
}

Timers::Timers(std::size_t shards)
    : shards_(shards), fd_(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC), "timerfd_create") {}

void Timers::set(Alarm& alarm) noexcept {
  Shard& shard = shards_[alarm.shard];
  {
    const std::lock_guard held(shard.lock);
    shard.heap.add(alarm);
  }
  arm_by(alarm.time);
}

void Timers::cancel(Alarm& alarm) noexcept {
  if (alarm.rang.load(std::memory_order_acquire)) return;
  Shard& shard = shards_[alarm.shard];
  const std::lock_guard held(shard.lock);
  if (!alarm.rang.load(std::memory_order_relaxed)) shard.heap.remove(alarm);
}

void Timers::ring_due(void (*wake)(Task&)) noexcept {
  // Disarmed first: an alarm set from now on either arms the timer itself or is found below.
  {
    const std::lock_guard held(arming_);
    armed_ = Clock::time_point::max();
  }
  const auto now = Clock::now();
  auto earliest = Clock::time_point::max();
  for (Shard& shard : shards_) {
    std::unique_lock held(shard.lock);
    for (Alarm* alarm = shard.heap.earliest(); alarm != nullptr; alarm = shard.heap.earliest()) {
      if (alarm->time > now) {
        earliest = std::min(earliest, alarm->time);
        break;
      }
      Task& task = *alarm->task;
      shard.heap.remove(*alarm);
      alarm->rang.store(true, std::memory_order_release);
      held.unlock();
      wake(task);
      held.lock();
    }
  }
  arm_by(earliest);
}

void Timers::arm_by(Clock::time_point time) noexcept {
  if (time >= armed_.load()) return;
  const std::lock_guard held(arming_);
  if (time >= armed_.load()) return;
  armed_ = time;
  // A time of zero would disarm it.
  const itimerspec when{{}, to_timespec(std::max(time.time_since_epoch(), Clock::duration(1)))};
  timerfd_settime(fd_.get(), TFD_TIMER_ABSTIME, &when, nullptr);
}

}  // namespace green::detail
