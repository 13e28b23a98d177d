// What every thread and task of one process is doing at one moment, in terms that are the same for each
// runtime. It is plain data, and has no conclusion in it.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/demand.hpp"
#include "model/event.hpp"
#include "model/place.hpp"
#include "model/runtime_build.hpp"
#include "model/waits.hpp"

namespace pintrace {

// One scheduler.
struct Load {
  std::uint64_t pool = 0;  // tells a process's schedulers apart
  SchedulerKind scheduler = SchedulerKind::green;
  std::uint32_t carriers = 0;
  std::uint32_t idle = 0;
  std::uint64_t runnable = 0;
  std::uint32_t switches = 0;  // counts up, and wraps
  // It can leave a thread to the carriers that it counts as active, not knowing that they are held.
  bool may_miss_wake_ups = false;
  bool knows_queue = true;  // otherwise `runnable` means nothing
  // Most of its queue is in the kernel, as an event loop's is. It counts as having a queue whenever it is not
  // idle, and only the kernel sees at once whether it is.
  bool has_queue_in_kernel = false;

  static Load of_loop(SchedulerKind scheduler, std::uint64_t pool, bool is_idle) {
    return {.pool = pool,
            .scheduler = scheduler,
            .carriers = 1,
            .idle = is_idle ? 1U : 0U,
            .knows_queue = false,
            .has_queue_in_kernel = true};
  }
  [[nodiscard]] bool is_saturated() const {
    return carriers > 0 && idle == 0 && (runnable > 0 || has_queue_in_kernel);
  }
  [[nodiscard]] bool queues_while_idle() const { return idle > 0 && runnable > 0; }

  static void fields(auto& self, auto visit) {
    visit({1, "pool"}, self.pool);
    visit({2, "scheduler"}, self.scheduler);
    visit({3, "carriers"}, self.carriers);
    visit({4, "idle"}, self.idle);
    visit({5, "runnable"}, self.runnable);
    visit({6, "switches"}, self.switches);
    visit({7, "may_miss_wake_ups"}, self.may_miss_wake_ups);
    visit({8, "knows_queue"}, self.knows_queue);
    visit({9, "has_queue_in_kernel"}, self.has_queue_in_kernel);
  }
};

using ActorKey = std::uint64_t;  // unique in the process, and never 0

// What the runtime itself has an actor for.
enum class Duty : std::uint8_t {
  none,
  main,     // it runs the program's entry point
  shutdown  // the process cannot exit until this one is done
};
inline constexpr std::array<std::string_view, 3> kDutyNames{"none", "main", "shutdown"};
inline const auto& names_of(Duty /*any*/) { return kDutyNames; }

// An OS thread, a green thread or a task.
struct Actor {
  ActorKey key = 0;
  std::uint64_t id = 0;
  std::uint64_t handle = 0;  // where its reader finds it; it is not stored
  std::uint64_t pool = 0;
  std::uint64_t resource = 0;  // the address of what it waits for
  std::uint64_t stamp = 0;     // differs once it has been woken, if that can be told
  // Made of addresses, and differs once its wait has got somewhere, or the collector has moved them.
  std::uint64_t mark = 0;
  // These two are 0 if they are unknown. The first is at most the time that it has spent in this wait.
  std::chrono::nanoseconds age{};
  std::chrono::nanoseconds timeout{};  // from the start of the wait
  std::uint32_t work_queue = 0;        // the key of the one that it works for, or 0
  std::uint32_t place = 0;             // among the snapshot's; 0 if its stack is unknown
  std::uint32_t own_tid = 0;           // of the OS thread that it is on, as the process's namespace sees it
  std::int32_t fd = -1;                // that it waits on
  WaitKind kind = WaitKind::unknown;
  Activity activity = Activity::unmounted;
  bool timed = false;
  bool moving = false;  // a later read found it elsewhere, so it is in no deadlock
  bool sends = false;   // it waits to write or to connect
  Duty duty = Duty::none;
  bool holds_loop = false;  // it is in a callback of the event loop that is its `pool`
  bool is_task = false;     // it is suspended, and only the event loop that is its `pool` can resume it

  static void fields(auto& self, auto visit) {
    visit({1, "key"}, self.key);
    visit({2, "id"}, self.id);
    visit({3, "pool"}, self.pool);
    visit({4, "resource"}, self.resource);
    visit({5, "stamp"}, self.stamp);
    visit({6, "mark"}, self.mark);
    visit({7, "place"}, self.place);
    visit({8, "own_tid"}, self.own_tid);
    visit({9, "fd"}, self.fd);
    visit({10, "kind"}, self.kind);
    visit({11, "activity"}, self.activity);
    visit({12, "timed"}, self.timed);
    visit({13, "moving"}, self.moving);
    visit({14, "sends"}, self.sends);
    visit({15, "duty"}, self.duty);
    visit({16, "holds_loop"}, self.holds_loop);
    visit({17, "is_task"}, self.is_task);
    visit({18, "age_ns"}, self.age);
    visit({19, "timeout_ns"}, self.timeout);
    visit({20, "work_queue"}, self.work_queue);
  }
};

// Leads from a resource to an actor, which may be in another process of the same host.
struct Edge {
  ActorKey actor = 0;     // 0 if there is none, or it is unknown
  std::uint32_t pid = 0;  // 0 is the resource's own process
  bool inferred = false;  // a guess, which proves no deadlock

  bool operator==(const Edge&) const = default;

  static void fields(auto& self, auto visit) {
    visit({1, "actor"}, self.actor);
    visit({2, "pid"}, self.pid);
    visit({3, "inferred"}, self.inferred);
  }
};

struct Borrowers {
  std::vector<Edge> edges;

  bool operator==(const Borrowers&) const = default;

  static void fields(auto& self, auto visit) { visit({1, "edges"}, self.edges); }
};

// Something that actors wait for, and that another actor can free.
struct Resource {
  WaitKind kind = WaitKind::lock;
  std::string name;
  Edge holder{};  // of a future, who is to complete it
  bool free = false;
  std::optional<ThreadName> ended_holder{};  // it has ended without letting go
  bool is_queued = false;  // the task that is to complete it is in the queue of its holder's loop
  // Of a pool whose object was read.
  std::optional<std::uint32_t> capacity{};
  std::optional<std::uint32_t> lent{};
  // Nothing if they cannot be told. Empty if no live actor has any of what was lent.
  std::optional<Borrowers> borrowers{};

  bool operator==(const Resource&) const = default;

  static void fields(auto& self, auto visit) {
    visit({1, "kind"}, self.kind);
    visit({2, "name"}, self.name);
    visit({3, "holder"}, self.holder);
    visit({4, "free"}, self.free);
    visit({5, "ended_holder"}, self.ended_holder);
    visit({6, "is_queued"}, self.is_queued);
    visit({7, "capacity"}, self.capacity);
    visit({8, "lent"}, self.lent);
    visit({9, "borrowers"}, self.borrowers);
  }
};

// An open file or socket that actors wait on.
struct Descriptor {
  WaitKind kind = WaitKind::file;
  std::string name;
  bool inbound = false;  // a connection that the process has accepted, or its standard input
  Turn turn = Turn::unknown;
  std::uint64_t traffic = 0;  // counts up
  std::optional<std::chrono::nanoseconds> silence;
  bool has_unread = false;
  bool is_connecting = false;

  static void fields(auto& self, auto visit) {
    visit({1, "kind"}, self.kind);
    visit({2, "name"}, self.name);
    visit({3, "inbound"}, self.inbound);
    visit({4, "turn"}, self.turn);
    visit({5, "traffic"}, self.traffic);
    visit({6, "silence_ns"}, self.silence);
    visit({7, "has_unread"}, self.has_unread);
    visit({8, "is_connecting"}, self.is_connecting);
  }
};

struct CarrierState {
  std::uint32_t own_tid = 0;  // as the process's namespace sees it
  std::uint64_t pool = 0;
  ActorKey mounted = 0;
  std::string name;
  std::uint32_t tid = 0;  // as the tracer's namespace sees it

  static void fields(auto& self, auto visit) {
    visit({1, "own_tid"}, self.own_tid);
    visit({2, "pool"}, self.pool);
    visit({3, "mounted"}, self.mounted);
    visit({4, "name"}, self.name);
    visit({5, "tid"}, self.tid);
  }
};

// Whether the runtime has stopped all its threads.
struct Pause {
  bool is_collecting = false;
  std::optional<std::chrono::nanoseconds> total;  // of the pauses that have ended, whatever their cause
  std::chrono::nanoseconds collector_total{};     // the collector's part of that
};

// What could not be read. Each is the end of a sentence that starts "Not checked:".
using Gaps = std::vector<std::string>;

inline void note_gap(Gaps& gaps, const std::string& gap) {
  if (std::ranges::count(gaps, gap) == 0) gaps.push_back(gap);
}

struct Snapshot {
  std::chrono::nanoseconds time{};  // CLOCK_MONOTONIC
  std::vector<Actor> actors;
  // If only a sample of the actors was read: their keys, sorted. The snapshot says nothing of any other.
  std::vector<ActorKey> sample;
  std::unordered_map<std::uint64_t, Resource> resources;
  std::vector<std::shared_ptr<const Place>> places{std::make_shared<const Place>()};
  std::unordered_map<int, Descriptor> descriptors;
  // These two are of the first few thousand actors. A dump adds the names of any others that it shows.
  std::unordered_map<ActorKey, std::string> names;
  std::unordered_map<ActorKey, std::vector<HeldMonitor>> monitors;
  std::map<std::uint32_t, WorkQueue> work_queues;  // by a key that is the same in every snapshot, and never 0
  std::vector<Port> ports;
  // Connections that the process has opened, and that have unread bytes or are the peer's turn. Of too many,
  // the oldest.
  std::vector<Connection> peers;
  std::vector<Limit> limits;
  // The actors that are in an uninterruptible sleep, with the kernel's function that they wait in.
  std::unordered_map<ActorKey, std::string> kernel_waits;
  std::vector<CarrierState> carriers;
  std::vector<Load> loads;
  bool lists_queued_threads = true;  // otherwise only `loads` can count them
  // Addresses in two snapshots can be compared if both have the same.
  std::optional<std::uint64_t> epoch = 0;
  bool objects_drift = false;         // ...except that each object may move once
  std::chrono::nanoseconds paused{};  // for how long the reader has waited for a collection to end
  std::optional<RuntimeBuild> build;
  Gaps gaps;

  void note_gap(const std::string& gap) { pintrace::note_gap(gaps, gap); }
  [[nodiscard]] bool is_whole() const { return sample.empty(); }
  [[nodiscard]] const Stack& stack_of(const Actor& actor) const { return *places[actor.place]->stack; }
  // A monitor's wait set does not wait for the monitor's owner.
  [[nodiscard]] const Resource* resource_of(const Actor& actor) const {
    const auto found = actor.resource != 0 ? resources.find(actor.resource) : resources.end();
    return found != resources.end() && actor.kind != WaitKind::condition ? &found->second : nullptr;
  }
  [[nodiscard]] const Descriptor* descriptor_of(const Actor& actor) const {
    const auto found = actor.fd >= 0 ? descriptors.find(actor.fd) : descriptors.end();
    return found != descriptors.end() ? &found->second : nullptr;
  }
  [[nodiscard]] const std::vector<HeldMonitor>& monitors_of(const Actor& actor) const {
    const auto exact = monitors.find(actor.key);
    return exact != monitors.end() ? exact->second : places[actor.place]->monitors;
  }
  [[nodiscard]] ThreadName name_of(const Actor& actor) const {
    const auto found = names.find(actor.key);
    return {actor.id, found != names.end() ? found->second : std::string()};
  }

  static void fields(auto& self, auto visit) {
    visit({1, "time_ns"}, self.time);
    visit({2, "actors"}, self.actors);
    visit({3, "sample"}, self.sample);
    visit({4, "resources"}, self.resources);
    visit({5, "places"}, self.places);
    visit({6, "descriptors"}, self.descriptors);
    visit({7, "names"}, self.names);
    visit({8, "monitors"}, self.monitors);
    visit({9, "carriers"}, self.carriers);
    visit({10, "loads"}, self.loads);
    visit({11, "lists_queued_threads"}, self.lists_queued_threads);
    visit({12, "epoch"}, self.epoch);
    visit({13, "objects_drift"}, self.objects_drift);
    visit({14, "paused_ns"}, self.paused);
    visit({15, "build"}, self.build);
    visit({16, "gaps"}, self.gaps);
    visit({17, "work_queues"}, self.work_queues);
    visit({18, "ports"}, self.ports);
    visit({19, "peers"}, self.peers);
    visit({20, "limits"}, self.limits);
    visit({21, "kernel_waits"}, self.kernel_waits);
  }
};

}  // namespace pintrace
