#pragma once

#include <pintrace/probes.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

namespace green::detail {

struct Task;

// A carrier's runnable threads, first in first out. Only its carrier pushes; any carrier takes. The two
// counters are those of the carrier's public record.
class RunQueue {
 public:
  static constexpr std::uint32_t kCapacity = 4096;

  // If no other carrier can steal, the queue avoids locked instructions, which are most of a switch's cost.
  RunQueue(pintrace_carrier& record, bool has_thieves) noexcept
      : enqueued_(record.enqueued), dequeued_(record.dequeued), has_thieves_(has_thieves) {}

  [[nodiscard]] std::uint32_t size() const noexcept {
    const std::uint32_t first = dequeued_.load();
    return std::min(enqueued_.load() - first, kCapacity);
  }

  // Returns the new size, or 0 if the queue is full. Ends in a full barrier: see IdleCarriers.
  std::uint32_t push(Task& task) noexcept {
    const std::uint32_t end = enqueued_.load(std::memory_order_relaxed);
    const std::uint32_t size = end - dequeued_.load(std::memory_order_acquire);
    if (size == kCapacity) return 0;
    slot(end).store(&task, std::memory_order_relaxed);
    if (has_thieves_) {
      enqueued_.store(end + 1);
    } else {
      enqueued_.store(end + 1, std::memory_order_relaxed);
    }
    return size + 1;
  }

  Task* pop() noexcept {
    const std::uint32_t end = enqueued_.load(std::memory_order_relaxed);
    for (std::uint32_t first = dequeued_.load(std::memory_order_acquire); first != end;) {
      Task* task = slot(first).load(std::memory_order_relaxed);
      if (!has_thieves_) dequeued_.store(first + 1, std::memory_order_relaxed);
      if (!has_thieves_ || dequeued_.compare_exchange_weak(first, first + 1)) return task;
    }
    return nullptr;
  }

  // Moves up to `wanted` of the victim's oldest threads here. Returns whether it moved any.
  bool steal_from(RunQueue& victim, std::uint32_t wanted) noexcept {
    const std::uint32_t end = enqueued_.load(std::memory_order_relaxed);
    wanted = std::min(wanted, kCapacity - size());
    for (std::uint32_t first = victim.dequeued_.load();;) {
      const std::uint32_t count = std::min(wanted, victim.enqueued_.load() - first);
      if (count == 0) return false;
      for (std::uint32_t i = 0; i < count; ++i) {
        slot(end + i).store(victim.slot(first + i).load(std::memory_order_relaxed),
                            std::memory_order_relaxed);
      }
      if (victim.dequeued_.compare_exchange_strong(first, first + count)) {
        enqueued_.store(end + count);
        return true;
      }
    }
  }

 private:
  std::atomic<Task*>& slot(std::uint32_t position) noexcept { return slots_[position % kCapacity]; }

  std::atomic_ref<std::uint32_t> enqueued_;
  std::atomic_ref<std::uint32_t> dequeued_;
  bool has_thieves_;
  std::array<std::atomic<Task*>, kCapacity> slots_{};
};

}  // namespace green::detail
