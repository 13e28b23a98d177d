#include "session/inspection.hpp"

#include <algorithm>
#include <set>
#include <thread>

#include "session/wait_listing.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kBetweenLooks = 20ms;

// Memory changes as we read it, so one look can show a cycle that never was.
bool is_confirmed(ThreadReader& reader, const Census& census, const std::vector<WaitGraph::Index>& cycle) {
  constexpr int kFurtherLooks = 3;
  for (int look = 0; look < kFurtherLooks; ++look) {
    if (look > 0) std::this_thread::sleep_for(kBetweenLooks);
    for (const WaitGraph::Index index : cycle) {
      const ThreadState& thread = census.threads[index];
      const auto resource = census.resources.find(thread.resource);
      if (!reader.is_unchanged(thread, resource != census.resources.end() ? &resource->second : nullptr))
        return false;
    }
  }
  return true;
}

// Fills in the census, and returns its graph with the deadlock in it, if one is confirmed.
std::pair<WaitGraph, std::vector<WaitGraph::Index>> take_sound_census(ThreadReader& reader, Census& census) {
  constexpr int kMostTries = 3;
  const Nanos limit = monotonic_now() + 300ms;
  for (int tries = 1;; ++tries) {
    census = reader.take_census();
    WaitGraph graph(census);
    std::vector<WaitGraph::Index> cycle = graph.find_deadlock();
    if (cycle.empty() || is_confirmed(reader, census, cycle)) return {std::move(graph), std::move(cycle)};
    if (tries < kMostTries && monotonic_now() < limit) continue;
    for (ThreadState& thread : census.threads) thread.doubtful = true;
    census.not_checked.emplace_back("a cycle of waits that changed as it was read");
    return {WaitGraph(census), {}};
  }
}

struct PoolState {
  Load load;
  std::uint32_t held = 0;
  Verdict verdict = Verdict::healthy;
  std::optional<std::uint64_t> switches_per_second;
  bool missed_wake_up = false;

  [[nodiscard]] bool needs_another_look() const { return verdict == Verdict::saturated || missed_wake_up; }
};

std::vector<PoolState> judge_pools(ThreadReader& reader, const DumpRequest& request) {
  constexpr int kLooks = 4;
  const Nanos start = monotonic_now();
  std::vector<PoolState> pools;
  for (const Load& load : reader.read_loads()) {
    std::set<Pid> held;
    for (const Report& pin : request.pins) {
      if (pin.capture.header.pool == load.pool) held.insert(pin.capture.header.tid);
    }
    const Verdict verdict = held.size() >= load.carriers ? Verdict::starved
                            : load.is_saturated()        ? Verdict::saturated
                                                         : Verdict::healthy;
    PoolState& pool =
        pools.emplace_back(PoolState{load, static_cast<std::uint32_t>(held.size()), verdict, {}});
    pool.load.carriers = std::max(load.carriers, pool.held);
    // ForkJoinPool can leave a thread to its active workers, not knowing that they are held.
    pool.missed_wake_up = request.runtime == RuntimeKind::hotspot && verdict == Verdict::healthy &&
                          !held.empty() && load.queues_while_idle();
  }
  // A burst of work is not saturation, and a wake-up takes a moment.
  for (int look = 1; look < kLooks && std::ranges::any_of(pools, &PoolState::needs_another_look); ++look) {
    std::this_thread::sleep_for(kBetweenLooks);
    const std::vector<Load> loads = reader.read_loads();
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
void count_carriers(const std::vector<PoolState>& pools, Dump& dump) {
  Diagnosis& diagnosis = dump.diagnosis;
  for (const PoolState& pool : pools) diagnosis.verdict = std::max(diagnosis.verdict, pool.verdict);
  for (const PoolState& pool : pools) {
    if (pool.verdict != diagnosis.verdict) continue;
    diagnosis.carriers += pool.load.carriers;
    diagnosis.held += pool.held;
    dump.runnable += pool.load.runnable;
    if (pool.verdict == Verdict::saturated)
      dump.switches_per_second = dump.switches_per_second.value_or(0) + pool.switches_per_second.value_or(0);
  }
}

void list_free_carriers(ThreadReader& reader, const Census& census, const WaitGraph& graph, Dump& dump) {
  const Pid pid = dump.diagnosis.pid;
  std::map<Pid, Pid> tids = dump.namespace_pid ? tids_by_own_tid(pid) : std::map<Pid, Pid>();
  for (const CarrierState& carrier : census.carriers) {
    const Pid tid = dump.namespace_pid ? tids[carrier.own_tid] : carrier.own_tid;
    if (std::ranges::any_of(dump.pins, [&](const Event& pin) { return pin.os_thread.tid == tid; })) continue;
    FreeCarrier& free = dump.free_carriers.emplace_back(FreeCarrier{{tid, thread_name(pid, tid)}, {}});
    if (const auto mounted = graph.find(carrier.mounted)) {
      const ThreadState* thread = &census.threads[*mounted];
      free.thread = {thread->id, reader.read_names({&thread, 1}).front()};
    }
  }
  std::ranges::sort(dump.free_carriers, {}, [](const FreeCarrier& free) { return free.os_thread.tid; });
}

}  // namespace

Dump inspect(const DumpRequest& request, EventMaker& maker, Nanos threshold, Nanos busy_threshold) {
  Dump dump;
  Diagnosis& diagnosis = dump.diagnosis;
  diagnosis.time = std::chrono::system_clock::now();
  diagnosis.pid = request.pid;
  diagnosis.process_name = request.context.name;
  diagnosis.runtime = request.runtime;
  dump.namespace_pid = request.context.namespace_pid;
  const LiveMemory live(request.pid);
  const auto reader = request.context.decoder->read_threads(live, *request.context.space, maker.symbolizer());
  const std::vector<PoolState> pools = judge_pools(*reader, request);
  count_carriers(pools, dump);
  Census census;
  const auto [graph, cycle] = take_sound_census(*reader, census);
  dump.threads = census.threads.size();
  dump.not_checked = census.not_checked;
  for (const Report& pin : request.pins) dump.pins.push_back(maker.make(pin).value());
  std::ranges::sort(dump.pins, {}, [](const Event& pin) { return pin.os_thread.tid; });

  Evidence evidence{
      threshold, busy_threshold, {}, {}, std::ranges::any_of(pools, &PoolState::missed_wake_up)};
  if (!cycle.empty()) diagnosis.verdict = Verdict::deadlocked;
  list_waits(*reader, census, graph, cycle, dump, evidence);
  list_free_carriers(*reader, census, graph, dump);
  diagnosis.sentence = conclude(dump, evidence);
  return dump;
}

}  // namespace pintrace
