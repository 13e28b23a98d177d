// Evidence for the judge. Its waits have clearly lasted: the snapshots are a minute apart.
#pragma once

#include <functional>
#include <map>
#include <tuple>

#include "model/evidence.hpp"
#include "wording/dump_maker.hpp"

namespace pintrace::made_up {

inline constexpr Nanos kBetweenSnapshots = std::chrono::minutes(1);

// A line of the user's code.
struct Code {
  std::string function;
  int line = 7;
  std::string caller = "run_" + function;

  auto operator<=>(const Code&) const = default;
};

// It has one scheduler. Its actors are tasks if that is an event loop, and their keys count from 1.
class Process {
 public:
  explicit Process(std::uint32_t pid = 7, const std::string& host = "host") {
    start.host = host;
    start.pid = pid;
    start.name = "app-" + std::to_string(pid);
    start.began = std::chrono::hours(1);
    start.threshold = std::chrono::milliseconds(20);
    start.busy_threshold = std::chrono::milliseconds(100);
    snapshot.loads = {{.carriers = 2, .idle = 2}};
  }

  static Process with_loop() {
    Process process;
    process.start.runtime = RuntimeKind::python;
    process.snapshot.loads = {Load::of_loop(SchedulerKind::asyncio, 0, /*is_idle=*/true)};
    return process;
  }

  std::uint32_t place_of(const Code& code) {
    const auto [known, is_new] = places_.try_emplace(code, snapshot.places.size());
    if (is_new) {
      Place place;
      place.stack = std::make_shared<const Stack>(
          Stack{{{code.function, "app.cpp", code.line, "app"}, {code.caller, "server.cpp", 3, "app"}}});
      snapshot.places.push_back(std::make_shared<const Place>(std::move(place)));
    }
    return known->second;
  }

  ActorKey add_waiter(const Code& code, WaitKind kind, std::uint64_t resource) {
    const ActorKey key = snapshot.actors.size() + 1;
    snapshot.actors.push_back({.key = key,
                               .id = key,
                               .resource = resource,
                               .place = place_of(code),
                               .kind = kind,
                               .is_task = snapshot.loads.front().has_queue_in_kernel});
    snapshot.names[key] = code.function;
    return key;
  }
  ActorKey waits_for_lock(const Code& code, std::uint64_t lock) {
    return add_waiter(code, WaitKind::lock, lock);
  }
  ActorKey waits_for_permit(const Code& code, std::uint64_t semaphore) {
    return add_waiter(code, WaitKind::semaphore, semaphore);
  }
  void give_lock(std::uint64_t lock, Edge holder) {
    snapshot.resources[lock] = {.name = "Lock" + std::to_string(lock), .holder = holder};
  }

  // The actor has kept a carrier from other work for a minute.
  void hold_carrier(ActorKey key) {
    Actor& held = actor(key);
    Load& load = snapshot.loads.front();
    const auto tid = static_cast<std::uint32_t>(100 + snapshot.carriers.size());
    held.holds_loop = std::exchange(held.is_task, false);
    held.activity = held.holds_loop ? Activity::os_thread : Activity::mounted;
    --load.idle;
    snapshot.carriers.push_back({tid, load.pool, key, "carrier", tid});
    start.held_carriers[tid] = load.pool;
    const Nanos span = std::chrono::seconds(1);
    start.occupancy_before[load.pool] = {span, span * load.carriers, span * (load.carriers - load.idle)};

    Event& hold = start.open_holds.emplace_back();
    hold.type = held.holds_loop ? EventType::blocked : EventType::pinned;
    hold.id = tid;
    hold.duration = kBetweenSnapshots;
    hold.start = start.began - hold.duration;
    hold.ongoing = true;
    hold.pid = start.pid;
    hold.runtime = start.runtime;
    hold.scheduler = load.scheduler;
    hold.thread = snapshot.name_of(held);
    hold.os_thread = {tid, "carrier"};
    hold.reason = "Parked";
    hold.stack = snapshot.places[held.place]->stack;
  }

  Actor& actor(ActorKey key) { return snapshot.actors.at(key - 1); }

  // Each snapshot after the first begins as a copy of it, and is given to `change` with its number.
  using Change = std::function<void(Snapshot&, int)>;
  [[nodiscard]] ProcessEvidence watch(int snapshots = 2, const Change& change = {}) const {
    ProcessEvidence evidence = start;
    for (int number = 0; number < snapshots; ++number) {
      Snapshot& taken = evidence.snapshots.emplace_back(snapshot);
      taken.time = start.began + number * kBetweenSnapshots;
      if (number > 0 && change) change(taken, number);
    }
    evidence.usage.span = std::max(evidence.usage.span, evidence.watched());
    return evidence;
  }

  ProcessEvidence start;
  Snapshot snapshot;

 private:
  std::map<Code, std::uint32_t> places_;
};

inline Dump judge(std::deque<ProcessEvidence> processes) {
  return make_dump(std::make_shared<const Evidence>(Evidence{std::move(processes)}));
}
inline Dump judge(const Process& process) { return judge({process.watch()}); }

// Each finding as "VERDICT FUNCTION:LINE", or as its verdict alone if it blames no line.
inline std::vector<std::string> findings_of(const Dump& dump) {
  std::vector<std::string> found;
  for (const FindingView& finding : dump.findings) {
    found.emplace_back(name_of(finding.verdict));
    if (finding.blame)
      found.back() += " " + finding.blame->function + ":" + std::to_string(finding.blame->line);
  }
  return found;
}

}  // namespace pintrace::made_up
