#include "session/capture/carrier_watch.hpp"
#include "diagnosis/thresholds/thresholds.hpp"

#include <algorithm>

namespace pintrace {
namespace {

using namespace std::chrono_literals;

using threshold::kStall;
// Reading a process's load may take this share of our time.
constexpr int kLoadTimeDivisor = 400;

}  // namespace

void CarrierWatch::read_loads(Pid pid, Watched& watched, Batch& batch) {
  const Nanos start = monotonic_now();
  if (start < watched.next_read) return;
  Read<std::vector<Load>> loads = processes_.read_loads(pid);
  // The first read of a JVM is slow, and we may have been preempted.
  watched.next_read = start + std::clamp<Nanos>(kLoadTimeDivisor * (monotonic_now() - start), 5ms, 50ms);
  if (!loads) return;
  for (const Load& load : *loads)
    batch.loads.push_back({pid, start, load, is_starved(watched.pools[load.pool].occupancy)});
  watched.loads = *std::move(loads);
  watched.is_known = true;
  watched.read_at = start;
}

// A hold goes from open to ended in two steps, so one look may count it twice or not at all.
void CarrierWatch::add_held_time(const board_entry& entry, Total& last, Nanos elapsed) {
  Total now{entry.tid, Nanos(entry.ended_ns[KIND_PINNED]), Nanos(entry.ended_ns[KIND_BLOCKED])};
  const Nanos since(std::max(entry.since_ns[KIND_PINNED], entry.since_ns[KIND_BLOCKED]));
  const bool is_pin = entry.since_ns[KIND_PINNED] != 0 || entry.sleep_kind == KIND_PINNED;
  if (since != 0ns) (is_pin ? now.pinned : now.blocked) += now_ - since;
  const Total before = last.tid == now.tid ? last : Total();
  const Nanos waited = std::clamp(now.pinned + now.blocked - before.pinned - before.blocked, 0ns, elapsed);
  const Nanos pinned = std::clamp(now.pinned - before.pinned, 0ns, waited);
  const Nanos held = entry.since_ns[KIND_BUSY] != 0 ? elapsed : waited;
  last = now;
  if (entry.tid == 0 || held == 0ns) return;
  HeldClock::Totals& totals = watched_[entry.pid].pools[entry.pool].totals;
  totals = {totals.pinned + pinned, totals.blocked + waited - pinned, totals.held + held};
}

void CarrierWatch::set_clock(const Watched& watched) const {
  const auto clock = watched.clock.lock();
  if (!clock) return;
  HeldClock::Reading reading{now_, {}, watched.working};
  for (const auto& [address, pool] : watched.pools) reading.pools.emplace(address, pool.totals);
  clock->set(std::move(reading));
}

std::shared_ptr<const HeldClock> CarrierWatch::clock_of(Pid pid) {
  Watched& watched = watched_[pid];
  auto clock = watched.clock.lock();
  if (!clock) watched.clock = clock = std::make_shared<HeldClock>();
  set_clock(watched);
  return clock;
}

bool CarrierWatch::is_stalled(Pid pid) const {
  const auto found = watched_.find(pid);
  return found != watched_.end() && found->second.is_stalled;
}

void CarrierWatch::read_board(Batch& batch) {
  const Nanos before = std::exchange(now_, monotonic_now());
  holds_.clear();
  batch.open.clear();
  for (auto& [pid, watched] : watched_) watched.working.clear();
  const std::span<const board_entry> board = kernel_.board();
  totals_.resize(board.size());
  for (std::size_t place = 0; place < board.size(); ++place) {
    const board_entry entry = board[place];
    add_held_time(entry, totals_[place], before != 0ns ? now_ - before : 0ns);
    if (entry.tid != 0 && entry.is_idle == 0) watched_[entry.pid].working.insert(entry.pool);
    Hold oldest{{entry.pid, entry.tid, entry.pool, Nanos::max()}};
    for (std::uint8_t kind = 0; kind <= KIND_BUSY && entry.tid != 0; ++kind) {
      const Nanos since(entry.since_ns[kind]);
      if (since == 0ns) continue;
      oldest.hold.start = std::min(oldest.hold.start, since);
      oldest.past_threshold |= now_ - since >= kernel_.settings().threshold_of(kind);
    }
    if (oldest.hold.start == Nanos::max()) continue;
    holds_.emplace(entry.pid, oldest);
    batch.open.push_back(oldest.hold);
    if (now_ - oldest.hold.start < kernel_.settings().threshold / 8) continue;
    last_held_ = now_;
    read_loads(entry.pid, watched_[entry.pid], batch);
  }
  for (const auto& [pid, watched] : watched_) set_clock(watched);
}

void CarrierWatch::note_finished(const capture_header& header, Batch& batch) {
  batch.finished.push_back(
      {header.pid, header.tid, header.pool, Nanos(header.start_ns), Nanos(header.end_ns)});
  last_held_ = now_;
  Watched& watched = watched_[header.pid];
  if (now_ >= watched.next_read && std::ranges::count(watched.loads, header.pool, &Load::pool) == 0)
    read_loads(header.pid, watched, batch);
}

bool CarrierWatch::survey(Pid pid, Watched& watched, ProcessStatus& status) const {
  const auto [first, last] = holds_.equal_range(pid);
  bool stalled = false;
  watched.tally = {};
  watched.is_stalled = false;
  for (Load& load : watched.loads) {
    if (load.has_queue_in_kernel) load.idle = watched.working.contains(load.pool) ? 0 : 1;
    std::uint32_t held = 0;
    std::uint32_t held_long = 0;
    for (const auto& [of, one] : std::ranges::subrange(first, last)) {
      if (one.hold.pool != load.pool || !one.past_threshold) continue;
      ++held;
      held_long += now_ - one.hold.start >= kStall ? 1 : 0;
      status.oldest_hold = std::max(status.oldest_hold, now_ - one.hold.start);
    }
    Pool& pool = watched.pools[load.pool];
    pool.meter.add({now_, load, pool.totals.held});
    pool.occupancy = pool.meter.read(kernel_.settings().threshold);
    stalled |= is_starved(load, held_long, pool.occupancy.span >= kStall ? pool.occupancy : Occupancy());
    watched.is_stalled |= is_starved(load, held, pool.occupancy);
    status.carriers += std::max(load.carriers, held);
    status.held += held;
    if (load.knows_queue) status.runnable = status.runnable.value_or(0) + load.runnable;
    watched.tally = {status.carriers, status.held, watched.tally.idle + load.idle,
                     watched.tally.switches + load.switches};
  }
  if (watched.is_known && watched.loads.empty()) status.runnable = 0;
  watched.tally.is_known = watched.is_known;
  std::erase_if(watched.pools, [&](const auto& entry) {
    return std::ranges::count(watched.loads, entry.first, &Load::pool) == 0;
  });
  if (!stalled) return false;
  // One stall gets one diagnosis, even if its carriers go from one long hold to the next.
  const auto last_stalled = std::exchange(watched.last_stalled, now_);
  return !last_stalled || now_ - *last_stalled >= 2 * kStall;
}

std::vector<Pid> CarrierWatch::survey(Batch& batch, Status& status) {
  constexpr std::size_t kReadEachTime = 20;
  std::vector<Pid> stalled;
  status.processes = processes_.list_traced();
  // A host's worth of processes take turns, and those that had nothing to do get fewer.
  const auto freshness_for = [&](const Watched& watched) -> Nanos {
    const bool is_idle =
        std::ranges::all_of(watched.loads, [](const Load& load) { return load.idle >= load.carriers; });
    return status.processes.size() <= kReadEachTime ? 0s : is_idle && watched.is_known ? 3s : 1s;
  };
  Nanos saturated{};
  std::uint64_t carriers = 0;
  for (ProcessStatus& process : status.processes) {
    Watched& watched = watched_[process.pid];
    if (now_ - watched.read_at >= freshness_for(watched)) read_loads(process.pid, watched, batch);
    const std::uint32_t switches_before = watched.tally.switches;
    if (survey(process.pid, watched, process)) stalled.push_back(process.pid);
    const bool is_saturated = process.held == 0 && std::ranges::any_of(watched.loads, [&](const Load& load) {
                                const Occupancy& occupancy = watched.pools[load.pool].occupancy;
                                return load.is_saturated() && !is_mostly_held(occupancy) &&
                                       (!load.has_queue_in_kernel || occupancy.has_backlog);
                              });
    // Carriers that do not switch at all are on their way to being busy.
    const bool switching = watched.tally.switches != switches_before || watched.read_at < now_ ||
                           std::ranges::any_of(watched.loads, &Load::has_queue_in_kernel);
    if (std::exchange(watched.was_saturated, is_saturated) && is_saturated && switching)
      saturated = std::max(saturated, now_ - watched.surveyed_at);
    watched.surveyed_at = now_;
    carriers += process.carriers;
  }
  saturated_ += saturated;
  most_carriers_ = std::max(most_carriers_, carriers);
  std::erase_if(watched_, [&](const auto& entry) { return entry.second.surveyed_at != now_; });
  return stalled;
}

std::map<std::uint64_t, Occupancy> CarrierWatch::occupancy(Pid pid) const {
  std::map<std::uint64_t, Occupancy> found;
  if (const auto watched = watched_.find(pid); watched != watched_.end()) {
    for (const auto& [address, pool] : watched->second.pools) found.emplace(address, pool.occupancy);
  }
  return found;
}

CarrierWatch::Tally CarrierWatch::tally(Pid pid) const {
  const auto found = watched_.find(pid);
  return found != watched_.end() ? found->second.tally : Tally();
}

}  // namespace pintrace
