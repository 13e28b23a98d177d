#pragma once

#include <atomic>
#include <cstdint>

#include "scheduling/poller.hpp"
#include "scheduling/task.hpp"

namespace green::detail {

// Counts the carriers without a thread, and decides when new work is worth waking one.
//
// An idle carrier is either searching for work or resting in the poller. A resting carrier sleeps until it is
// woken, or naps for a millisecond. It naps while other carriers hand single threads back and forth, because
// waking it for each would slow them down. If one of them blocks, the napping carrier soon takes its queue.
//
// No work is overlooked: a producer queues it and then reads these counts, while a carrier changes the counts
// and then reads the queues, each with a full barrier in between.
class alignas(kCacheLine) IdleCarriers {
 public:
  enum Activity : std::uint64_t {
    kWorking = 0,
    kSearching = 1,
    kSleeping = std::uint64_t{1} << 20,
    kNapping = std::uint64_t{1} << 40,
  };

  explicit IdleCarriers(Poller& poller) noexcept : poller_(poller) {}

  // Returns whether any carrier is still searching.
  bool change(Activity from, Activity to) noexcept {
    return count(counts_.fetch_add(to - from) + (to - from), kSearching) != 0;
  }

  [[nodiscard]] bool any_resting() const noexcept { return counts_.load() >= kSleeping; }

  // A single thread in the queue of a running carrier is not `urgent`: it can wait for a nap to end.
  void announce_work(bool urgent) noexcept {
    const std::uint64_t counts = counts_.load();
    if (counts < kSleeping || count(counts, kSearching) != 0 || (counts >= kNapping && !urgent)) return;
    if (!call_pending_.load() && !call_pending_.exchange(true)) poller_.call();
  }

  void call_answered() noexcept { call_pending_.store(false); }

 private:
  static std::uint64_t count(std::uint64_t counts, Activity activity) noexcept {
    return counts / activity % kSleeping;
  }

  std::atomic<std::uint64_t> counts_{0};
  std::atomic<bool> call_pending_{false};
  Poller& poller_;
};

}  // namespace green::detail
