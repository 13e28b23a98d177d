#pragma once

#include <atomic>
#include <cstddef>
#include <green/detail/spin_lock.hpp>
#include <green/time.hpp>
#include <mutex>
#include <vector>

#include "platform/system.hpp"
#include "scheduling/task.hpp"

namespace green::detail {

// A request to wake a thread. It lives on that thread's stack, and is a node of a pairing heap, so setting
// one allocates nothing and cannot fail.
struct Alarm {
  Clock::time_point time;
  Task* task = nullptr;
  std::size_t shard = 0;
  Alarm* child = nullptr;
  Alarm* sibling = nullptr;
  Alarm* before = nullptr;  // the parent of a first child, else the previous sibling
  std::atomic<bool> rang{false};
};

class AlarmHeap {
 public:
  [[nodiscard]] Alarm* earliest() const noexcept { return root_; }
  void add(Alarm& alarm) noexcept;
  void remove(Alarm& alarm) noexcept;

 private:
  Alarm* root_ = nullptr;
};

// A scheduler's alarms. They are sharded to spread the locking, but belong to no carrier: one timerfd covers
// them all and any carrier rings them, so a pinned carrier delays none.
class Timers {
 public:
  explicit Timers(std::size_t shards);

  [[nodiscard]] int fd() const noexcept { return fd_.get(); }
  [[nodiscard]] bool may_be_due(Clock::time_point now) const noexcept { return armed_.load() <= now; }

  void set(Alarm& alarm) noexcept;
  void cancel(Alarm& alarm) noexcept;
  // Removes one due alarm after another, and passes each one's task to `wake`.
  void ring_due(void (*wake)(Task&)) noexcept;

 private:
  struct alignas(kCacheLine) Shard {
    SpinLock lock;
    AlarmHeap heap;
  };

  void arm_by(Clock::time_point time) noexcept;

  std::vector<Shard> shards_;
  UniqueFd fd_;
  std::mutex arming_;
  std::atomic<Clock::time_point> armed_{Clock::time_point::max()};
};

}  // namespace green::detail
