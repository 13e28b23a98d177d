// What every thread of one process is doing, in terms that are the same for each runtime.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "model/dump.hpp"

namespace pintrace {

// One scheduler.
struct Load {
  std::uint64_t pool = 0;  // tells a process's schedulers apart
  std::uint32_t carriers = 0;
  std::uint32_t idle = 0;
  std::uint64_t runnable = 0;
  std::uint32_t switches = 0;  // counts up, and wraps
  // It can leave a thread to the carriers that it counts as active, not knowing that they are held.
  bool may_miss_wake_ups = false;

  [[nodiscard]] bool is_saturated() const { return carriers > 0 && idle == 0 && runnable > 0; }
  [[nodiscard]] bool queues_while_idle() const { return idle > 0 && runnable > 0; }
};

using ThreadKey = std::uint64_t;  // unique in the process, and never 0

struct ThreadState {
  ThreadKey key = 0;
  std::uint64_t id = 0;
  std::uint64_t handle = 0;  // where its reader finds it
  std::uint64_t pool = 0;
  std::uint64_t resource = 0;  // the address of what it waits for, if that can have an owner
  std::uint64_t stamp = 0;     // differs for each wait, if the runtime counts them
  Activity activity = Activity::unmounted;
  bool timed = false;
  bool moving = false;  // a later read found it elsewhere, so it is in no deadlock

  bool operator==(const ThreadState&) const = default;
};

struct ResourceState {
  ResourceKind kind = ResourceKind::lock;
  std::string name;
  ThreadKey holder = 0;  // 0 if it is free, or its owner is unknown
  bool free = false;

  bool operator==(const ResourceState&) const = default;
};

struct CarrierState {
  std::uint32_t own_tid = 0;  // as the process's namespace sees it
  std::uint64_t pool = 0;
  ThreadKey mounted = 0;
  std::string name;  // if the runtime has a longer one than the kernel
};

struct Census {
  std::vector<ThreadState> threads;
  std::unordered_map<std::uint64_t, ResourceState> resources;
  std::vector<CarrierState> carriers;
  std::vector<Load> loads;
  std::optional<RuntimeBuild> build;
  std::vector<std::string> not_checked;

  void note_unchecked(const std::string& part) {
    if (std::ranges::count(not_checked, part) == 0) not_checked.push_back(part);
  }
};

}  // namespace pintrace
