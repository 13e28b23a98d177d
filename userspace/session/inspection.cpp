#include "session/inspection.hpp"

#include <algorithm>
#include <set>

#include "analysis/culprit_finder.hpp"
#include "session/wait_listing.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kBetweenReads = 20ms;

// Memory changes as we read it, so one census can show a cycle that never was. Returns a thread of the cycle
// that has gone on since, or none if they all stand still.
Read<WaitGraph::Index> find_moving(ThreadReader& reader, const Census& census,
                                   const std::vector<WaitGraph::Index>& cycle) {
  constexpr int kFurtherReads = 3;
  for (int round = 0; round < kFurtherReads; ++round) {
    if (round > 0) reader.wait(kBetweenReads);
    for (const WaitGraph::Index index : cycle) {
      const ThreadState& thread = census.threads[index];
      const auto resource = census.resources.find(thread.resource);
      const auto same =
          reader.is_unchanged(thread, resource != census.resources.end() ? &resource->second : nullptr);
      if (!same) return Failed();
      if (!*same) return index;
    }
  }
  return Absent();
}

// Fills in the census, and returns its graph with the deadlock in it, if one is confirmed.
std::pair<WaitGraph, std::vector<WaitGraph::Index>> take_sound_census(ThreadReader& reader, Census& census) {
  constexpr int kMostCycles = 32;
  constexpr int kMostCensuses = 3;
  census = reader.take_census();
  for (int cycles = 0, censuses = 1; cycles < kMostCycles; ++cycles) {
    WaitGraph graph(census);
    std::vector<WaitGraph::Index> cycle = graph.find_deadlock();
    const auto moving = cycle.empty() ? Absent() : find_moving(reader, census, cycle);
    if (moving.is_absent()) return {std::move(graph), std::move(cycle)};
    if (moving) {
      census.threads[*moving].moving = true;
    } else if (censuses++ < kMostCensuses) {
      census = reader.take_census();
    } else {
      break;
    }
  }
  for (ThreadState& thread : census.threads) thread.moving = true;
  census.note_unchecked("a cycle of waits, which could not be confirmed or ruled out");
  return {WaitGraph(census), {}};
}

struct PoolState {
  Load load;
  std::uint32_t held = 0;
  Verdict verdict = Verdict::healthy;
  std::optional<std::uint64_t> switches_per_second;
  Occupancy occupancy;
  bool missed_wake_up = false;

  [[nodiscard]] bool needs_another_read() const { return verdict == Verdict::saturated || missed_wake_up; }
};

Read<std::vector<PoolState>> judge_pools(ThreadReader& reader, const DumpRequest& request) {
  constexpr int kReads = 4;
  const auto first = reader.read_loads();
  if (!first) return Failed();
  const Nanos start = monotonic_now();
  std::vector<PoolState> pools;
  for (const Load& load : *first) {
    const auto held = static_cast<std::uint32_t>(std::ranges::count_if(
        request.held, [&](const auto& carrier) { return carrier.second == load.pool; }));
    const auto measured = request.occupancy.find(load.pool);
    const Occupancy occupancy = measured != request.occupancy.end() ? measured->second : Occupancy();
    const Verdict verdict = held >= load.carriers || occupancy.is_starved()      ? Verdict::starved
                            : load.is_saturated() && !occupancy.is_mostly_held() ? Verdict::saturated
                                                                                 : Verdict::healthy;
    PoolState& pool = pools.emplace_back(PoolState{load, held, verdict, {}, occupancy});
    pool.load.carriers = std::max(load.carriers, pool.held);
    pool.missed_wake_up =
        load.may_miss_wake_ups && verdict == Verdict::healthy && held > 0 && load.queues_while_idle();
  }
  // A burst of work is not saturation, and a wake-up takes a moment.
  for (int round = 1; round < kReads && std::ranges::any_of(pools, &PoolState::needs_another_read); ++round) {
    reader.wait(kBetweenReads);
    const auto again = reader.read_loads();
    if (!again) return Failed();
    const std::vector<Load>& loads = *again;
    for (PoolState& pool : pools) {
      const auto now = std::ranges::find(loads, pool.load.pool, &Load::pool);
      if (now == loads.end() || !now->queues_while_idle() || now->switches != pool.load.switches)
        pool.missed_wake_up = false;
      if (pool.verdict != Verdict::saturated) continue;
      if (now == loads.end() || !now->is_saturated()) {
        pool.verdict = Verdict::healthy;
      } else {
        pool.switches_per_second =
            std::uint64_t{now->switches - pool.load.switches} * 1s / (monotonic_now() - start);
      }
    }
  }
  return pools;
}

// With several schedulers, the counts are those of the ones that are worst off.
void count_carriers(const std::vector<PoolState>& pools, Dump& dump, Occupancy& occupancy) {
  Diagnosis& diagnosis = dump.diagnosis;
  for (const PoolState& pool : pools) diagnosis.verdict = std::max(diagnosis.verdict, pool.verdict);
  for (const PoolState& pool : pools) {
    if (pool.verdict != diagnosis.verdict) continue;
    diagnosis.carriers += pool.load.carriers;
    diagnosis.held += pool.held;
    dump.runnable += pool.load.runnable;
    occupancy.span = std::max(occupancy.span, pool.occupancy.span);
    occupancy.capacity += pool.occupancy.capacity;
    occupancy.held += pool.occupancy.held;
    if (pool.verdict == Verdict::saturated)
      dump.switches_per_second = dump.switches_per_second.value_or(0) + pool.switches_per_second.value_or(0);
  }
}

// Returns the threads on the held carriers.
std::set<ThreadKey> list_free_carriers(ThreadReader& reader, const DumpRequest& request, const Census& census,
                                       const WaitGraph& graph, Dump& dump) {
  std::set<ThreadKey> pinned;
  std::map<Pid, Pid> tids = request.namespace_pid ? tids_by_own_tid(request.pid) : std::map<Pid, Pid>();
  for (const CarrierState& carrier : census.carriers) {
    const Pid tid = request.namespace_pid ? tids[carrier.own_tid] : carrier.own_tid;
    if (request.held.contains(tid)) {
      pinned.insert(carrier.mounted);
      continue;
    }
    FreeCarrier& free = dump.free_carriers.emplace_back(
        FreeCarrier{{tid, carrier.name.empty() ? thread_name(request.pid, tid) : carrier.name}, {}});
    if (const auto mounted = graph.find(carrier.mounted)) {
      const ThreadState* thread = &census.threads[*mounted];
      free.thread = {thread->id, reader.read_names({&thread, 1}).front()};
    }
  }
  std::ranges::sort(dump.free_carriers, {}, [](const FreeCarrier& free) { return free.os_thread.tid; });
  return pinned;
}

Inspection begin_inspection(const DumpRequest& request) {
  Inspection inspection;
  Diagnosis& diagnosis = inspection.dump.diagnosis;
  diagnosis.time = std::chrono::system_clock::now();
  diagnosis.pid = request.pid;
  diagnosis.process_name = request.name;
  diagnosis.runtime = request.runtime;
  inspection.dump.namespace_pid = request.namespace_pid;
  inspection.requested_at = request.time;
  inspection.evidence.threshold = request.threshold;
  inspection.evidence.busy_threshold = request.busy_threshold;
  return inspection;
}

void relate_holds(Inspection& inspection, RecentEvents recent) {
  constexpr std::size_t kMostSites = 5;
  Dump& dump = inspection.dump;
  for (const Event& pin : dump.pins) recent.add(pin);
  for (Event& pin : dump.pins) relate(pin, recent);
  const Nanos span = std::max(inspection.evidence.occupancy.span, inspection.evidence.threshold);
  const Nanos capacity =
      std::max<Nanos>(inspection.evidence.occupancy.capacity, span * dump.diagnosis.carriers);
  dump.recent = recent.sites_since(dump.diagnosis.pid, inspection.requested_at - span, capacity, dump.pins);
  if (dump.recent.size() > kMostSites) dump.recent.resize(kMostSites);
}

}  // namespace

// A wrong read can hide a problem without failing, so an all-clear takes two independent readings.
Inspection inspect(const DumpRequest& request, ThreadReader& reader) try {
  constexpr int kReadingsForAllClear = 2;
  for (int reading = 1;; ++reading) {
    Inspection inspection = begin_inspection(request);
    Dump& dump = inspection.dump;
    Census census;
    const auto [graph, cycle] = take_sound_census(reader, census);
    if (const auto pools = judge_pools(reader, request)) {
      count_carriers(*pools, dump, inspection.evidence.occupancy);
      inspection.evidence.missed_wake_up = std::ranges::any_of(*pools, &PoolState::missed_wake_up);
      if (pools->empty() && !request.held.empty())
        census.note_unchecked("the scheduler of the held carriers");
    } else if (census.not_checked.empty()) {
      census.note_unchecked("the schedulers' load, which could not be read");
    }
    for (const std::string& part : request.not_checked) census.note_unchecked(part);
    Verdict& verdict = dump.diagnosis.verdict;
    if (!census.not_checked.empty()) verdict = std::max(verdict, Verdict::unknown);
    if (!cycle.empty()) verdict = Verdict::deadlocked;
    if (verdict < Verdict::unknown && reading < kReadingsForAllClear) continue;

    dump.build = census.build;
    dump.threads = census.threads.size();
    dump.not_checked = census.not_checked;
    const std::set<ThreadKey> pinned = list_free_carriers(reader, request, census, graph, dump);
    list_waits(reader, census, graph, cycle, pinned, inspection);
    return inspection;
  }
} catch (const std::exception& error) {
  // One process must not end the tracing of all the others.
  Inspection failed = begin_inspection(request);
  failed.dump.diagnosis.verdict = Verdict::unknown;
  failed.dump.not_checked = {std::string("any thread, since reading them failed with: ") + error.what()};
  return failed;
}

Dump complete_dump(Inspection inspection, std::vector<Event> pins, const RecentEvents& recent) {
  Dump& dump = inspection.dump;
  dump.pins = std::move(pins);
  std::ranges::sort(dump.pins, {}, [](const Event& pin) { return pin.os_thread.tid; });
  // A capture has the owner at the start of the wait, if any. The census has the present one.
  for (Event& pin : dump.pins) {
    const auto wait = inspection.mounted_waits.find(pin.thread.id);
    if (wait == inspection.mounted_waits.end()) continue;
    const Resource& resource = dump.waits[wait->second].resource;
    if (resource.kind == ResourceKind::lock) pin.lock = {resource.name, resource.address, resource.holder};
    if (resource.kind == ResourceKind::monitor && pin.monitor) pin.monitor->owner = resource.holder;
  }
  relate_holds(inspection, recent);
  conclude(dump, inspection.evidence);
  return std::move(dump);
}

}  // namespace pintrace
