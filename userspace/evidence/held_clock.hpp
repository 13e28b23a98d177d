#pragma once

#include <map>
#include <mutex>
#include <set>

#include "base/time.hpp"
#include "model/snapshot.hpp"

namespace pintrace {

// For how long the carriers of one process have been held so far. The capture thread keeps it up to date for
// the dump thread.
class HeldClock {
 public:
  struct Totals {
    Nanos pinned{}, blocked{};
    Nanos held{};  // those, and runs that are events
  };
  struct Reading {
    Nanos time{};
    std::map<std::uint64_t, Totals> pools;
    std::set<std::uint64_t> working;  // the pools with a carrier that is not known to be idle

    // Only the kernel sees at once whether an event loop is idle.
    void complete(Load& load) const {
      if (load.has_queue_in_kernel && time != Nanos()) load.idle = working.contains(load.pool) ? 0 : 1;
    }
  };

  void set(Reading reading) {
    const std::lock_guard held(mutex_);
    latest_ = std::move(reading);
  }
  [[nodiscard]] Reading read() const {
    const std::lock_guard held(mutex_);
    return latest_;
  }

 private:
  mutable std::mutex mutex_;
  Reading latest_;
};

}  // namespace pintrace
