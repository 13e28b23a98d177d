#include "diagnosis/load/schedulers.hpp"

#include <algorithm>
#include <map>

#include "diagnosis/load/occupancy.hpp"
#include "diagnosis/thresholds/thresholds.hpp"
#include "runtimes/catalog/catalog.hpp"

namespace pintrace {
namespace {

// One scheduler's readings.
struct History {
  SchedulerReading first, last;
  OccupancyMeter meter{};
  bool was_never_idle = true;
  bool left_threads_queued = true;  // it never switched, although a carrier was idle
};

std::map<std::uint64_t, History> histories_of(const ProcessEvidence& process) {
  std::map<std::uint64_t, History> histories;
  for (const SchedulerReading& reading : process.readings) {
    History& history = histories.try_emplace(reading.load.pool, History{reading, reading}).first->second;
    history.last = reading;
    history.meter.add(reading);
    history.was_never_idle &= reading.load.idle == 0;
    history.left_threads_queued &=
        reading.load.queues_while_idle() && reading.load.switches == history.first.load.switches;
  }
  // A trace's periodic check takes no readings, and goes by what the kernel has seen before it.
  for (const Snapshot& snapshot : process.snapshots) {
    for (const Load& load : snapshot.loads)
      histories.try_emplace(load.pool, History{{.load = load}, {.load = load}, {}, false, false});
  }
  return histories;
}

std::uint64_t count_runnable(const Snapshot& snapshot, const std::set<std::uint64_t>& pools) {
  std::uint64_t count = 0;
  if (!snapshot.lists_queued_threads) {
    for (const Load& load : snapshot.loads) count += pools.contains(load.pool) ? load.runnable : 0;
    return count;
  }
  for (const Actor& actor : snapshot.actors)
    count += actor.activity == Activity::runnable && pools.contains(actor.pool) ? 1 : 0;
  return count;
}

// A scheduler's own counts flicker when threads yield, since those are in no queue for a moment.
bool has_queue_in_most_snapshots(const ProcessEvidence& process, const Load& load) {
  if (load.has_queue_in_kernel || std::ranges::count_if(process.snapshots, &Snapshot::is_whole) < 3)
    return false;
  double all = 0, with_queue = 0;
  for (const Snapshot& snapshot : process.snapshots) {
    if (!snapshot.is_whole()) continue;
    ++all;
    with_queue +=
        count_runnable(snapshot, {load.pool}) > threshold::kListedPerCarrier * load.carriers ? 1 : 0;
  }
  return with_queue >= threshold::kMostOfTheTime * all;
}

bool is_partly_held(const Occupancy& occupancy) {
  return occupancy.held > threshold::kPartlyHeld * occupancy.capacity ||
         occupancy.held > threshold::kOneCarrierHeld * occupancy.span;
}

Schedulers judge_one(const ProcessEvidence& process, const History& history, const Occupancy& watched) {
  const Load& load = history.first.load;
  Schedulers one{.kind = load.scheduler, .pools = {load.pool}, .knows_queue = load.knows_queue};
  for (const auto& [tid, pool] : process.held_carriers) one.held += pool == load.pool ? 1 : 0;
  one.carriers = std::max(load.carriers, one.held);
  if (const auto before = process.occupancy_before.find(load.pool); before != process.occupancy_before.end())
    one.before = before->second;
  const bool goes_by_before = !history.last.is_held_fresh || (!process.is_brief && is_starved(one.before));
  one.occupancy = goes_by_before ? one.before : watched;
  const bool has_backlog = process.readings.empty()
                               ? one.before.has_backlog
                               : watched.has_backlog || has_queue_in_most_snapshots(process, load);
  if (is_starved(load, one.held, one.occupancy) ||
      (is_mostly_held(one.occupancy) && has_queue_in_most_snapshots(process, load))) {
    one.state = Verdict::starved;
  } else if (has_backlog && !is_mostly_held(one.occupancy) && !history.left_threads_queued) {
    one.state = Verdict::saturated;
  } else if (load.may_miss_wake_ups && one.held > 0 && history.left_threads_queued) {
    one.state = Verdict::starved;
    one.missed_wake_up = true;
  } else if (is_partly_held(one.occupancy)) {
    one.state = Verdict::held;
  }
  const std::chrono::duration<double> span = std::max(history.last.time - history.first.time, Nanos(1));
  one.switches_per_second = (history.last.load.switches - load.switches) / span.count();
  return one;
}

void add(Occupancy& total, const Occupancy& more) {
  total = {std::max(total.span, more.span), total.capacity + more.capacity, total.held + more.held,
           total.has_backlog || more.has_backlog};
}

void add(std::vector<Schedulers>& by_state, Schedulers one) {
  const auto same = std::ranges::find_if(
      by_state, [&](const Schedulers& other) { return other.kind == one.kind && other.state == one.state; });
  if (same == by_state.end()) return by_state.push_back(std::move(one));
  same->pools.merge(one.pools);
  same->carriers += one.carriers;
  same->held += one.held;
  add(same->occupancy, one.occupancy);
  add(same->before, one.before);
  same->knows_queue |= one.knows_queue;
  same->missed_wake_up |= one.missed_wake_up;
  same->switches_per_second += one.switches_per_second;
}

}  // namespace

std::optional<std::uint64_t> Schedulers::runnable_in(const Snapshot& snapshot) const {
  return knows_queue ? std::optional(count_runnable(snapshot, pools)) : std::nullopt;
}

std::uint32_t SchedulerSurvey::carriers_of(SchedulerKind kind) const {
  std::uint32_t count = 0;
  for (const Schedulers& some : by_state) count += some.kind == kind ? some.carriers : 0;
  return count;
}

SchedulerSurvey survey_schedulers(const ProcessEvidence& process) {
  SchedulerSurvey survey{.by_state = {}, .never_idle = true};
  for (const auto& [pool, history] : histories_of(process)) {
    const Occupancy watched = history.meter.read(process.threshold);
    add(survey.by_state, judge_one(process, history, watched));
    survey.carriers += std::max(history.first.load.carriers, history.last.load.carriers);
    survey.switches += history.last.load.switches - history.first.load.switches;
    survey.has_queue |= history.last.load.runnable > 0 || watched.has_backlog;
    survey.never_idle &= history.was_never_idle && watched.has_backlog && !is_mostly_held(watched);
  }
  std::ranges::stable_sort(survey.by_state, std::greater<>(), [](const Schedulers& some) {
    return std::pair(some.state, !descriptor_of(some.kind).is_loop);
  });
  return survey;
}

}  // namespace pintrace
