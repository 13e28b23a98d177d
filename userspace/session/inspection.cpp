#include "session/inspection.hpp"

#include <algorithm>
#include <set>

#include "analysis/hangs/motion.hpp"
#include "session/listing.hpp"
#include "session/watching.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

struct PoolState {
  std::uint64_t pool = 0;
  std::uint32_t carriers = 0;
  std::uint32_t held = 0;
  Verdict verdict = Verdict::healthy;
  std::uint64_t switches_per_second = 0;
  Occupancy occupancy, before_request;
  bool missed_wake_up = false;
  bool is_loop = false;
  bool knows_queue = true;
};

std::uint64_t count_runnable(const Census& census, std::uint64_t pool) {
  if (!census.lists_queued_threads) {
    const auto load = std::ranges::find(census.loads, pool, &Load::pool);
    return load != census.loads.end() ? load->runnable : 0;
  }
  return static_cast<std::uint64_t>(std::ranges::count_if(census.threads, [&](const ThreadState& thread) {
    return thread.activity == Activity::runnable && thread.pool == pool;
  }));
}

// A scheduler's own counts flicker when threads yield, since those are in no queue for a moment.
bool has_queue_in_most_looks(const Watch& watch, const Load& load) {
  const auto looks = watch.whole_looks();
  const auto with_queue = std::ranges::count_if(looks, [&](const Look& look) {
    return count_runnable(look.census, load.pool) > std::uint64_t{2} * load.carriers;
  });
  return looks.size() > 2 && 4 * with_queue >= 3 * std::ssize(looks);
}

PoolState judge_pool(const DumpRequest& request, const Watch& watch, const WatchedPool& watched) {
  const Load& load = watched.first;
  PoolState pool{.pool = load.pool, .occupancy = watched.occupancy, .before_request = {}};
  pool.held = static_cast<std::uint32_t>(
      std::ranges::count_if(request.held, [&](const auto& carrier) { return carrier.second == load.pool; }));
  pool.carriers = std::max(load.carriers, pool.held);
  pool.is_loop = load.is_loop;
  pool.knows_queue = load.knows_queue;
  if (const auto measured = request.occupancy.find(load.pool); measured != request.occupancy.end())
    pool.before_request = measured->second;
  const bool has_backlog =
      watched.occupancy.has_backlog || (!load.is_loop && has_queue_in_most_looks(watch, load));
  if (!watched.knows_holds || (!request.is_brief && pool.before_request.is_starved()))
    pool.occupancy = pool.before_request;
  if (pool.held >= load.carriers || pool.occupancy.is_starved()) {
    pool.verdict = Verdict::starved;
  } else if (has_backlog && !pool.occupancy.is_mostly_held() && !watched.left_threads_queued) {
    pool.verdict = Verdict::saturated;
  }
  pool.switches_per_second =
      std::uint64_t{watched.last.switches - load.switches} * 1s / std::max(watched.span, 1ns);
  pool.missed_wake_up = load.may_miss_wake_ups && pool.verdict == Verdict::healthy && pool.held > 0 &&
                        watched.left_threads_queued;
  if (pool.missed_wake_up) pool.verdict = Verdict::starved;
  return pool;
}

// With several schedulers, the counts are those of the ones that are worst off.
std::vector<PoolState> worst_pools(const DumpRequest& request, const Watch& watch) {
  std::vector<PoolState> pools;
  pools.reserve(watch.pools.size());
  for (const auto& [address, watched] : watch.pools) pools.push_back(judge_pool(request, watch, watched));
  if (pools.empty()) return pools;
  const Verdict worst = std::ranges::max(pools, {}, &PoolState::verdict).verdict;
  std::erase_if(pools, [&](const PoolState& pool) { return pool.verdict != worst; });
  if (!std::ranges::all_of(pools, &PoolState::is_loop))
    std::erase_if(pools, std::mem_fn(&PoolState::is_loop));
  return pools;
}

void count_carriers(const std::vector<PoolState>& pools, const Census& census, Inspection& inspection) {
  Dump& dump = inspection.dump;
  const auto add = [](Occupancy& total, const Occupancy& more) {
    total = {std::max(total.span, more.span), total.capacity + more.capacity, total.held + more.held};
  };
  dump.threads = census.threads.size();
  for (const PoolState& pool : pools) {
    dump.diagnosis.carriers += pool.carriers;
    dump.diagnosis.held += pool.held;
    if (pool.knows_queue) dump.runnable = dump.runnable.value_or(0) + count_runnable(census, pool.pool);
    add(inspection.evidence.occupancy, pool.occupancy);
    add(inspection.before_request, pool.before_request);
    inspection.evidence.missed_wake_up |= pool.missed_wake_up;
    if (pool.verdict == Verdict::saturated && !pool.is_loop)
      dump.switches_per_second = dump.switches_per_second.value_or(0) + pool.switches_per_second;
  }
  if (pools.empty()) dump.runnable = 0;
  Evidence& evidence = inspection.evidence;
  evidence.loops = static_cast<std::uint32_t>(std::ranges::count_if(census.loads, &Load::is_loop));
  dump.diagnosis.on_loop = pools.empty() ? dump.diagnosis.on_loop : pools.front().is_loop;
  if (!dump.diagnosis.on_loop) return;
  evidence.worst_loops = dump.diagnosis.carriers;
  dump.diagnosis.carriers = std::max(evidence.loops, evidence.worst_loops);
}

// Of those that wait for a carrier and have run before: two that keep yielding can keep all others from
// starting.
bool mostly_yields(const Look& look) {
  std::uint64_t yielding = 0, started = 0;
  for (const Cluster& cluster : look.clusters) {
    if (cluster.purpose.kind != WaitKind::carrier || look.stack_of(cluster).frames.empty()) continue;
    started += cluster.members.size();
    if (is_yielding(look.stack_of(cluster))) yielding += cluster.members.size();
  }
  return 3 * yielding > started;
}

// Real work yields too, as when it hands a connection over, but it does something between two switches.
bool is_yield_storm(const Watch& watch) {
  constexpr Nanos kLongestEmptyTurn = 10us;
  std::uint64_t switches = 0;
  for (const auto& [address, pool] : watch.pools) switches += pool.last.switches - pool.first.switches;
  return (switches == 0 || watch.usage.carriers.cpu / switches < kLongestEmptyTurn) &&
         std::ranges::any_of(watch.looks, mostly_yields);
}

void split_carrier_time(const Watch& watch, Inspection& inspection) {
  Usage& usage = inspection.evidence.usage = watch.usage;
  std::uint32_t carriers = 0;
  for (const auto& [address, pool] : watch.pools)
    carriers += std::max(pool.first.carriers, pool.last.carriers);
  const auto never_idle = [](const auto& pool) {
    return pool.second.was_never_idle && pool.second.occupancy.has_backlog &&
           !pool.second.occupancy.is_mostly_held();
  };
  if (std::ranges::all_of(watch.pools, never_idle)) add_uncounted_waits(usage, carriers);
  inspection.dump.carrier_time = split_time(usage, carriers);
}

std::vector<std::string> list_gaps(const DumpRequest& request, const Watch& watch) {
  std::vector<std::string> gaps = watch.not_checked;
  if (watch.pools.empty() && !request.held.empty()) gaps.emplace_back("the scheduler of the held carriers");
  if (request.surroundings && watch.usage.cpus == 0)
    gaps.emplace_back("its CPU time, which could not be read");
  std::ranges::copy(request.not_checked, std::back_inserter(gaps));
  return gaps;
}

// The worst that holds. Threads that keep yielding want any amount of CPU time, so more would not help.
Verdict judge(const Watch& watch, Verdict of_carriers, const Inspection& inspection) {
  const Evidence& evidence = inspection.evidence;
  if (!watch.cycle.empty()) return Verdict::deadlocked;
  if (evidence.usage.is_paused() || evidence.held_by_runtime > 0) return Verdict::paused;
  const bool lacks_cpu = evidence.usage.is_throttled() ||
                         (of_carriers == Verdict::saturated && evidence.usage.keeps_carriers_from_cpu());
  return std::max({of_carriers, watch.jam ? watch.jam->verdict : Verdict::healthy,
                   lacks_cpu && !evidence.is_yield_storm ? Verdict::throttled : Verdict::healthy,
                   inspection.dump.not_checked.empty() ? Verdict::healthy : Verdict::unknown});
}

// The one that shows the verdict best, with its motion worked out.
const Look& choose_look(Watch& watch, Verdict verdict) {
  if (watch.jam && verdict == watch.jam->verdict) return watch.looks[watch.jam->look];
  const std::span<const Look> looks =
      watch.whole_looks().first(std::max<std::size_t>(watch.whole_looks().size() - 1, 1));
  if (verdict != Verdict::saturated || looks.size() == 1) return looks.front();
  const auto best = std::ranges::max_element(looks, {}, [](const Look& look) {
    return std::pair(mostly_yields(look),
                     std::ranges::count(look.census.threads, Activity::runnable, &ThreadState::activity));
  });
  find_motion(std::span(watch.looks).subspan(static_cast<std::size_t>(best - looks.begin())));
  return *best;
}

void list_free_carriers(const DumpRequest& request, Listing& listing) {
  const Census& census = listing.look.census;
  std::vector<std::pair<Pid, const CarrierState*>> free;
  for (const CarrierState& carrier : census.carriers) {
    const Pid tid = request.surroundings ? request.surroundings->tid_of(carrier.own_tid) : carrier.own_tid;
    if (request.held.contains(tid)) {
      listing.pinned.insert(carrier.mounted);
    } else {
      free.emplace_back(tid, &carrier);
    }
  }
  std::ranges::sort(free);
  std::vector<FreeCarrier>& listed = listing.inspection.dump.free_carriers;
  listed.reserve(free.size());
  for (const auto& [tid, carrier] : free) {
    listed.push_back({{tid, carrier->name.empty() ? thread_name(request.pid, tid) : carrier->name}, {}});
    if (const auto mounted = listing.graph.find(carrier->mounted))
      listing.names.want(*mounted, listed.back().thread.emplace());
  }
}

Inspection begin_inspection(const DumpRequest& request) {
  Inspection inspection;
  Diagnosis& diagnosis = inspection.dump.diagnosis;
  diagnosis.time = std::chrono::system_clock::now();
  diagnosis.pid = request.pid;
  diagnosis.process_name = request.name;
  diagnosis.runtime = request.runtime;
  diagnosis.on_loop = request.runtime == RuntimeKind::python;
  inspection.dump.namespace_pid = request.namespace_pid;
  diagnosis.follows_stall = request.follows_stall;
  inspection.requested_at = request.time;
  inspection.is_brief = request.is_brief;
  inspection.evidence.threshold = request.threshold;
  inspection.evidence.busy_threshold = request.busy_threshold;
  return inspection;
}

}  // namespace

Inspection inspect(DumpRequest request, ThreadReader& reader) try {
  Inspection inspection = begin_inspection(request);
  Dump& dump = inspection.dump;
  Watch watch = watch_threads(request, reader);
  const std::vector<PoolState> pools = worst_pools(request, watch);
  split_carrier_time(watch, inspection);
  inspection.evidence.held_by_runtime = watch.looks.size() > 2 ? count_held_by_runtime(watch.looks) : 0;
  inspection.has_one_scheduler = watch.pools.size() == 1 && !watch.pools.begin()->second.first.is_loop;
  dump.not_checked = list_gaps(request, watch);
  dump.watched = watch.span();
  const Verdict of_carriers = pools.empty() ? Verdict::healthy : pools.front().verdict;
  inspection.evidence.is_yield_storm = of_carriers == Verdict::saturated && is_yield_storm(watch);
  const Verdict verdict = dump.diagnosis.verdict = judge(watch, of_carriers, inspection);

  const Look& look = choose_look(watch, verdict);
  dump.build = look.census.build;
  count_carriers(pools, look.census, inspection);
  const WaitGraph graph(look.census);
  ThreadNames names(reader, look.census);
  const Jam* jam = watch.jam && watch.jam->verdict == verdict ? &*watch.jam : nullptr;
  Listing listing{look, graph, watch.cycle, jam, names, inspection, {}, request.names_all_waiters};
  list_free_carriers(request, listing);
  list_groups(listing, list_waits(listing));
  names.read();
  return inspection;
} catch (const std::exception& error) {
  // One process must not end the tracing of all the others.
  Inspection failed = begin_inspection(request);
  failed.dump.diagnosis.verdict = Verdict::unknown;
  failed.dump.not_checked = {std::string("any thread, since reading them failed with: ") + error.what()};
  return failed;
}

}  // namespace pintrace
