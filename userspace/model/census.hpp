// What every thread of one process is doing, in terms that are the same for each runtime.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "model/place.hpp"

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
  bool knows_queue = true;  // otherwise `runnable` means nothing
  // An event loop has one carrier. Most of its queue is in the kernel, so it counts as having one whenever it
  // is not idle.
  bool is_loop = false;

  static Load of_loop(std::uint64_t pool, bool is_idle) {
    return {.pool = pool, .carriers = 1, .idle = is_idle ? 1U : 0U, .knows_queue = false, .is_loop = true};
  }

  [[nodiscard]] bool is_saturated() const { return carriers > 0 && idle == 0 && (runnable > 0 || is_loop); }
  [[nodiscard]] bool queues_while_idle() const { return idle > 0 && runnable > 0; }
};

using ThreadKey = std::uint64_t;  // unique in the process, and never 0

struct ThreadState {
  ThreadKey key = 0;
  std::uint64_t id = 0;
  std::uint64_t handle = 0;  // where its reader finds it
  std::uint64_t pool = 0;
  std::uint64_t resource = 0;  // the address of what it waits for, if that can have an owner
  std::uint64_t stamp = 0;     // differs once it has been woken, if that can be told
  // Made of addresses, and differs once its wait has got somewhere, or the collector has moved them.
  std::uint64_t mark = 0;
  std::uint32_t place = 0;    // among the census's; 0 if its stack is unknown
  std::uint32_t own_tid = 0;  // of the OS thread that it is on, as the process's namespace sees it
  std::int32_t fd = -1;       // that it waits on
  WaitKind kind = WaitKind::unknown;
  Activity activity = Activity::unmounted;
  bool timed : 1 = false;
  bool moving : 1 = false;       // a later read found it elsewhere, so it is in no deadlock
  bool sends : 1 = false;        // it waits to write or to connect
  bool has_backlog : 1 = false;  // tasks queue for the executor that it works for
  bool holds_loop : 1 = false;   // it is in a callback of the event loop that is its `pool`
  bool is_task : 1 = false;      // of an event loop, and suspended
};

struct ResourceState {
  WaitKind kind = WaitKind::lock;
  std::string name;
  ThreadKey holder = 0;  // 0 if it is free, or its owner is unknown; of a future, who is to complete it
  bool free = false;
  std::optional<ThreadName> ended_holder{};  // it has ended without letting go
  bool is_queued = false;  // the task that is to complete it is in the queue of its holder's loop

  bool operator==(const ResourceState&) const = default;
};

// An open file or socket that threads wait on.
struct Descriptor {
  enum class Turn : std::uint8_t { unknown, ours, theirs };  // theirs, if we were the last to send

  WaitKind kind = WaitKind::file;
  std::string name;
  bool inbound = false;  // a connection that the process has accepted, or its standard input
  Turn turn = Turn::unknown;
  std::uint64_t traffic = 0;  // counts up
  std::optional<std::chrono::nanoseconds> silence;
  bool has_unread = false;
};

struct CarrierState {
  std::uint32_t own_tid = 0;  // as the process's namespace sees it
  std::uint64_t pool = 0;
  ThreadKey mounted = 0;
  std::string name;  // if the runtime has a longer one than the kernel
};

// Whether the runtime has stopped all its threads.
struct Pause {
  bool is_collecting = false;
  std::optional<std::chrono::nanoseconds> total;  // of the pauses that have ended, whatever their cause
  std::chrono::nanoseconds collector_total{};     // the collector's part of that
};

struct Census {
  static constexpr std::size_t kMostNamed = 2048;

  std::vector<ThreadState> threads;
  std::unordered_map<std::uint64_t, ResourceState> resources;
  std::vector<std::shared_ptr<const Place>> places{std::make_shared<const Place>()};
  std::unordered_map<int, Descriptor> descriptors;
  // These two are of the first few thousand threads, which may have ended by the time that they are shown.
  std::unordered_map<ThreadKey, std::string> names;
  std::unordered_map<ThreadKey, std::vector<HeldMonitor>> monitors;
  std::vector<CarrierState> carriers;
  std::vector<Load> loads;
  bool lists_queued_threads = true;  // otherwise only `loads` can count them
  // Addresses in two censuses can be compared if both have the same.
  std::optional<std::uint64_t> epoch = 0;
  bool objects_drift = false;         // ...except that each object may move once
  std::chrono::nanoseconds paused{};  // for how long the census has waited for a collection to end
  std::optional<RuntimeBuild> build;
  std::vector<std::string> not_checked;

  void note_unchecked(const std::string& part) {
    if (std::ranges::count(not_checked, part) == 0) not_checked.push_back(part);
  }
};

}  // namespace pintrace
