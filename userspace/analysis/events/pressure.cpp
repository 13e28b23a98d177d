#include "analysis/events/pressure.hpp"

#include <algorithm>
#include <utility>

#include "analysis/events/sites.hpp"

namespace pintrace {

void PressureMeter::add_finished(const CarrierHold& hold) {
  std::deque<Span>& spans = pools_[{hold.pid, hold.pool}].carriers[hold.tid].finished;
  // A carrier's captures can come through different rings.
  const bool in_order = spans.empty() || spans.back().end <= hold.end;
  spans.insert(in_order ? spans.end() : std::ranges::upper_bound(spans, hold.end, {}, &Span::end),
               {hold.start, hold.end});
  if (spans.size() > kMostHolds) spans.pop_front();
}

void PressureMeter::set_open(std::span<const CarrierHold> open) {
  for (auto& [key, pool] : pools_) {
    for (auto& [tid, carrier] : pool.carriers) carrier.open_since.reset();
  }
  for (const CarrierHold& hold : open) {
    Pool& pool = pools_[{hold.pid, hold.pool}];
    pool.carriers[hold.tid].open_since = hold.start;
    pool.oldest_open = std::min(pool.oldest_open, hold.start);
  }
}

void PressureMeter::add_sample(const LoadSample& sample) {
  std::deque<LoadSample>& samples = pools_[{sample.pid, sample.load.pool}].samples;
  samples.push_back(sample);
  if (samples.size() > kMostHolds) samples.pop_front();
}

void PressureMeter::add_edges(const Carrier& carrier, const Span& event) {
  Nanos covered = event.start;  // a run and a page fault in it hold the carrier only once
  const auto add = [&](const Span& span) {
    const Nanos start = std::max(span.start, covered);
    const Nanos end = std::min(span.end, event.end);
    if (start >= end) return;
    const int by_site = span.site == event.site ? 1 : 0;
    edges_.push_back({start, 1, by_site});
    edges_.push_back({end, -1, -by_site});
    covered = end;
  };
  std::optional<Nanos> open_since = carrier.open_since;
  for (auto span = std::ranges::upper_bound(carrier.finished, event.start, {}, &Span::end);
       span != carrier.finished.end() && span->start < event.end; ++span) {
    add(*span);
  }
  // It is still on the board for a moment after it has finished.
  if (open_since && !carrier.finished.empty() && carrier.finished.back().start == open_since)
    open_since.reset();
  if (open_since) add({*open_since, Nanos::max()});
}

void PressureMeter::read_samples(const Pool& pool, const Span& event, Pressure& pressure) {
  auto sample = std::ranges::lower_bound(pool.samples, event.start, {}, &LoadSample::time);
  pressure.carriers = (sample != pool.samples.end() ? *sample : pool.samples.back()).load.carriers;
  for (; sample != pool.samples.end() && sample->time <= event.end; ++sample) {
    pressure.carriers = std::max(pressure.carriers, sample->load.carriers);
    if (sample->load.knows_queue)
      pressure.runnable = std::max(pressure.runnable.value_or(0), sample->load.runnable);
  }
}

std::optional<Pressure> PressureMeter::measure(const Event& event, std::uint64_t pool_address) {
  const auto found = pools_.find({event.pid, pool_address});
  if (found == pools_.end() || found->second.samples.empty()) return std::nullopt;
  Pool& pool = found->second;
  const Span own{event.start, event.end(), site_hash(event) << 1U | 1U};
  Pressure pressure{.held = 1, .runnable = {}};
  read_samples(pool, own, pressure);
  edges_.assign({{own.end, 0, 0}});
  for (auto& [tid, carrier] : pool.carriers) {
    if (tid != event.os_thread.tid) {
      add_edges(carrier, own);
    } else if (const auto span = std::ranges::lower_bound(carrier.finished, own.end, {}, &Span::end);
               span != carrier.finished.end() && span->start == own.start && !event.provisional) {
      span->site = own.site;
    }
  }
  std::ranges::sort(edges_, {}, &Edge::time);
  Edge now{own.start, 1, 0};
  for (const Edge& edge : edges_) {
    const auto held = static_cast<std::uint32_t>(now.held);
    if (edge.time > now.time) pressure.held = std::max(pressure.held, held);
    if (held >= pressure.carriers) pressure.all_held += edge.time - now.time;
    if (held >= pressure.carriers && now.by_site > 0) pressure.all_held_before += edge.time - now.time;
    now = {edge.time, now.held + edge.held, now.by_site + edge.by_site};
  }
  pressure.carriers = std::max(pressure.carriers, pressure.held);
  return pressure;
}

void PressureMeter::weigh(Sample& sample, std::uint32_t pid, std::uint64_t pool) const {
  const auto found = pools_.find({pid, pool});
  if (found == pools_.end() || found->second.samples.empty()) return;
  const LoadSample& latest = found->second.samples.back();
  const std::uint32_t carriers = std::max(latest.load.carriers, 1U);
  if (latest.load.idle == 0 || carriers == 1 || latest.is_starved) sample.harm = sample.weight / carriers;
  sample.starving = latest.is_starved;
}

void PressureMeter::forget_before(Nanos time) {
  for (auto entry = pools_.begin(); entry != pools_.end();) {
    Pool& pool = entry->second;
    const Nanos limit = std::min(time, std::exchange(pool.oldest_open, Nanos::max()));
    for (auto& [tid, carrier] : pool.carriers) {
      while (!carrier.finished.empty() && carrier.finished.front().end < limit) carrier.finished.pop_front();
    }
    while (!pool.samples.empty() && pool.samples.front().time < limit) pool.samples.pop_front();
    std::erase_if(pool.carriers,
                  [](const auto& one) { return one.second.finished.empty() && !one.second.open_since; });
    entry = pool.carriers.empty() && pool.samples.empty() ? pools_.erase(entry) : std::next(entry);
  }
}

}  // namespace pintrace
