// All the readings that a verdict rests on. `dump --save` keeps them, and `dump --load` judges them anew.
#pragma once

#include <deque>
#include <map>

#include "model/snapshot.hpp"

namespace pintrace {

// How one scheduler's carriers have spent a while.
struct Occupancy {
  std::chrono::nanoseconds span{};
  std::chrono::nanoseconds capacity{};  // the span, for each carrier
  std::chrono::nanoseconds held{};  // in pins and blocked calls, however short, and in runs that are events
  bool has_backlog = false;

  static void fields(auto& self, auto visit) {
    visit({1, "span_ns"}, self.span);
    visit({2, "capacity_ns"}, self.capacity);
    visit({3, "held_ns"}, self.held);
    visit({4, "has_backlog"}, self.has_backlog);
  }
};

// One scheduler at one moment. These are taken far more often than snapshots.
struct SchedulerReading {
  std::chrono::nanoseconds time{};
  Load load;
  std::chrono::nanoseconds held{};  // a running total, summed over its carriers
  bool is_held_fresh = false;       // the kernel's side has been read since the watch began

  static void fields(auto& self, auto visit) {
    visit({1, "time_ns"}, self.time);
    visit({2, "load"}, self.load);
    visit({3, "held_ns"}, self.held);
    visit({4, "is_held_fresh"}, self.is_held_fresh);
  }
};

// What keeps every thread of a process from running.
enum class Stop : std::uint8_t { none, signal, freezer };
inline constexpr std::array<std::string_view, 3> kStopNames{"none", "signal", "freezer"};
inline const auto& names_of(Stop /*any*/) { return kStopNames; }

struct ScheduledTime {
  std::chrono::nanoseconds cpu{}, runqueue{};

  static void fields(auto& self, auto visit) {
    visit({1, "cpu_ns"}, self.cpu);
    visit({2, "runqueue_ns"}, self.runqueue);
  }
};

struct HeldTime {
  std::chrono::nanoseconds pinned{}, blocked{};

  static void fields(auto& self, auto visit) {
    visit({1, "pinned_ns"}, self.pinned);
    visit({2, "blocked_ns"}, self.blocked);
  }
};

// How a process has spent the time for which it was watched.
struct Usage {
  std::chrono::nanoseconds span{};
  Stop stop = Stop::none;
  std::chrono::nanoseconds collecting{};
  std::chrono::nanoseconds paused{};  // by its runtime, for any cause
  // The rest is valid if this is not 0.
  std::uint32_t cpus = 0;
  ScheduledTime carriers{}, threads{};  // the second has the carriers and the program's OS threads
  std::optional<HeldTime> held{};
  std::chrono::nanoseconds process_cpu{};
  std::chrono::nanoseconds idle_cpu{};    // of the CPUs that it may use
  std::optional<double> quota{};          // in CPUs, if it has run into one
  std::optional<std::uint64_t> writes{};  // system calls that wrote to a file, a pipe or a terminal

  static void fields(auto& self, auto visit) {
    visit({1, "span_ns"}, self.span);
    visit({2, "stop"}, self.stop);
    visit({3, "collecting_ns"}, self.collecting);
    visit({4, "paused_ns"}, self.paused);
    visit({5, "cpus"}, self.cpus);
    visit({6, "carriers"}, self.carriers);
    visit({7, "threads"}, self.threads);
    visit({8, "held"}, self.held);
    visit({9, "process_cpu_ns"}, self.process_cpu);
    visit({10, "idle_cpu_ns"}, self.idle_cpu);
    visit({11, "quota"}, self.quota);
    visit({12, "writes"}, self.writes);
  }
};

inline constexpr std::chrono::seconds kUsualStuckAfter{10};

struct ProcessEvidence {
  std::string host;
  std::uint32_t pid = 0;
  std::optional<std::uint32_t> namespace_pid;  // as the process knows itself, if that differs
  std::string name;
  RuntimeKind runtime = RuntimeKind::green;
  std::chrono::system_clock::time_point time;
  std::chrono::nanoseconds stuck_after = kUsualStuckAfter;
  std::vector<std::uint32_t> workers;  // children that do its work, and were not read

  // What the kernel had seen of the carriers when the watch began.
  std::chrono::nanoseconds began{};  // CLOCK_MONOTONIC
  std::chrono::nanoseconds threshold{}, busy_threshold{};
  bool follows_stall = false;  // a trace had seen every carrier of a scheduler held for a second
  bool is_brief = false;       // the kernel has watched only for this dump
  std::map<std::uint32_t, std::uint64_t> held_carriers;  // the pool of each tid that an event holds
  std::map<std::uint64_t, Occupancy> occupancy_before;   // by pool
  std::vector<Event> open_holds;                         // the events of `held_carriers`
  std::vector<Event> recent_events;                      // those that had just ended, and other open ones

  // What the watch has read.
  std::deque<Snapshot> snapshots;  // the oldest first; the first is whole
  std::vector<SchedulerReading> readings;
  Usage usage;
  Gaps gaps;

  [[nodiscard]] std::chrono::nanoseconds watched() const {
    return snapshots.empty() ? std::chrono::nanoseconds() : snapshots.back().time - snapshots.front().time;
  }

  static void fields(auto& self, auto visit) {
    visit({1, "host"}, self.host);
    visit({2, "pid"}, self.pid);
    visit({3, "namespace_pid"}, self.namespace_pid);
    visit({4, "name"}, self.name);
    visit({5, "runtime"}, self.runtime);
    visit({6, "unix_time_ns"}, self.time);
    visit({7, "began_ns"}, self.began);
    visit({8, "threshold_ns"}, self.threshold);
    visit({9, "busy_threshold_ns"}, self.busy_threshold);
    visit({10, "follows_stall"}, self.follows_stall);
    visit({11, "is_brief"}, self.is_brief);
    visit({12, "held_carriers"}, self.held_carriers);
    visit({13, "occupancy_before"}, self.occupancy_before);
    visit({14, "open_holds"}, self.open_holds);
    visit({15, "recent_events"}, self.recent_events);
    visit({16, "snapshots"}, self.snapshots);
    visit({17, "readings"}, self.readings);
    visit({18, "usage"}, self.usage);
    visit({19, "gaps"}, self.gaps);
    visit({20, "stuck_after_ns"}, self.stuck_after);
    visit({21, "workers"}, self.workers);
  }
};

struct Evidence {
  std::deque<ProcessEvidence> processes;  // at least one

  static void fields(auto& self, auto visit) { visit({1, "processes"}, self.processes); }
};

}  // namespace pintrace
