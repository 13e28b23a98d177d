#include "analysis/report/survey.hpp"

#include <algorithm>
#include <utility>

#include "base/capped_sum.hpp"
#include "base/top_of.hpp"
#include "runtimes/catalog/catalog.hpp"

namespace pintrace::report {
namespace {

constexpr std::size_t kMostKnownFrames = 250'000;
constexpr std::size_t kMostRoutesOfAStack = 8;
constexpr std::size_t kMostSharesOfASite = 200;

void add_threads(HostDiagnosis& found, const Dump& dump) {
  constexpr std::size_t kMostGroups = 40;
  for (const Step& step : dump.worst().chain) found.chain_stacks.push_back(stack_of_step(dump, step));
  std::ranges::copy(top_of(dump.groups, kMostGroups), std::back_inserter(found.groups));
  found.group_count = dump.groups.size();
}

}  // namespace

void Survey::begin(const std::string& path, const std::string& host, const Period& window) {
  filter_.period = window;
  pids_.clear();
  Source& source = findings_.sources.emplace_back();
  source.path = path;
  source.host = host;
}

bool Survey::counts_with_its_pin(const Event& event) const {
  return event.repeats_pin &&
         (filter_.types.empty() || std::ranges::count(filter_.types, EventType::pinned) != 0);
}

void Survey::write(const Event& event) {
  if (event.provisional || counts_with_its_pin(event)) return;
  const std::uint64_t count = event.sample ? 0 : 1;
  KnownStack* known = filter_.passes(event) ? &known_stack_of(event) : nullptr;
  if (known == nullptr || !known->passes) {
    findings_.filtered_out += count;
    return;
  }
  findings_.sources.back().events += count;
  const std::size_t process = process_of(event);
  // Filters that leave out the culprit are asking about its victims.
  const bool as_victim =
      event.culprit && filter_.passes(*event.culprit) && filter_.passes(*event.culprit->stack);
  const Blame blame = blame_of(event);
  Route& route = route_of(*known, event, blame, as_victim);
  if (!as_victim && !route.site) route.site = table_.number_of(event, blame);
  const std::size_t site = route.site ? *route.site : table_.number_of(*event.culprit);
  add_to_site(event, site, process, as_victim);
  route.count += count;
  add_capped(route.total, event.weight());
  if (!holds_carrier(event.type)) return;
  add_hold(event, findings_.processes[process]);
  if (charts_ && !event.sample)
    lanes_.add(event, process, site, span_stacks_.number_of(event, blame, known->hash));
}

Survey::KnownStack& Survey::known_stack_of(const Event& event) {
  if (known_frames_ > kMostKnownFrames) forget_stacks();
  KnownStack& known = stacks_[event.stack.get()];
  if (!known.stack) {
    known = {event.stack, filter_.passes(*event.stack), charts_ ? hash_of_frames(*event.stack) : 0, {}};
    arrivals_.push_back(event.stack.get());
    known_frames_ += event.stack->frames.size() + kMostRoutesOfAStack;
  }
  return known;
}

Survey::Route& Survey::route_of(KnownStack& known, const Event& event, const Blame& blame, bool as_victim) {
  const auto pinned_by = blame.pinned_by ? std::optional(blame.pinned_by->depth) : std::nullopt;
  for (Route& route : known.routes) {
    if (route.type == event.type && route.pinned_by == pinned_by && route.is_of_victims == as_victim &&
        route.reason == event.reason)
      return route;
  }
  if (known.routes.size() == kMostRoutesOfAStack) {
    settle(*known.stack, known.routes.back());
    known.routes.pop_back();
  }
  return known.routes.emplace_back(Route{event.type, event.reason, pinned_by, as_victim});
}

void Survey::settle(const Stack& stack, const Route& route) {
  if (charts_) flames_.add(route.type, stack, route.reason, route.count, route.total, route.site);
}

// Stacks go into the flame tree in their order of arrival, so that a recording always gives the same graph.
void Survey::forget_stacks() {
  for (const Stack* stack : std::exchange(arrivals_, {})) {
    for (const Route& route : stacks_.at(stack).routes) settle(*stack, route);
  }
  stacks_.clear();
  known_frames_ = 0;
}

std::size_t Survey::process_of(const Event& event) {
  if (const auto known = pids_.find(event.pid); known != pids_.end()) return known->second;
  std::vector<ReportedProcess>& processes = findings_.processes;
  const std::string& host = findings_.sources.back().host;
  const bool room = processes.size() < kMostProcesses || places_.contains(std::tie(host, event.pid));
  const std::uint32_t pid = room ? event.pid : 0;
  const auto [place, added] = places_.try_emplace({host, pid}, processes.size());
  if (added) processes.push_back({host, pid, room ? event.process_name : ""});
  return pids_[pid] = place->second;
}

void Survey::add_to_site(const Event& event, std::size_t site, std::size_t process, bool as_victim) {
  table_.add(event, site, as_victim);
  if (site == sites_.size()) sites_.emplace_back();
  if (as_victim) return;
  SiteState& state = sites_[site];
  state.blockers.add(event);
  if (!event.sample) state.durations.add(event.duration);
  if (!event.sample && event.duration >= state.longest) {
    state.longest = event.duration;
    state.longest_is_lower_bound = event.ongoing || event.duration_is_lower_bound;
  }

  auto share = std::ranges::lower_bound(state.shares, process, {}, &Share::process);
  if (share == state.shares.end() || share->process != process) {
    if (state.shares.size() == kMostSharesOfASite) return;
    share = state.shares.insert(share, {.process = process});
  }
  share->count += event.sample ? 0 : 1;
  add_capped(share->total, event.weight());
  add_harm(share->all_held, event);
}

void Survey::add_hold(const Event& event, ReportedProcess& process) {
  if (const auto& sample = event.sample) {
    add_capped(process.sampled, sample->weight);
    if (sample->starving) add_capped(process.starved, sample->harm);
    return;
  }
  ++findings_.holds;
  if (event.type == EventType::long_turn && event.split) add_capped(process.in_turns, event.split->sleep);
  add_capped(process.held, event.duration);
  if (!event.pressure || event.pressure->carriers == 0) {
    findings_.pressure_known = false;
    return;
  }
  if (descriptor_of(event.scheduler).is_loop) {
    const Nanos counted_until = process.loop_held_until.value_or(event.start);
    process.loop_held_until = event.end();
    // Another recording of the process may have earlier times.
    const bool overlaps = event.start < counted_until && counted_until <= event.end();
    return add_capped(process.all_held, overlaps ? capped_sum(event.end(), -counted_until) : event.duration);
  }
  process.carriers = std::max(process.carriers, event.pressure->carriers);
  // While all carriers are held, each has an event that covers that time. Dividing by their number counts the
  // time once. Page faults are skipped, since one may lie inside a busy event on the same carrier.
  if (event.operation != Operation::page_fault)
    add_capped(process.all_held, event.pressure->all_held / event.pressure->carriers);
}

void Survey::keep(HostDiagnosis found) {
  // A stall whose cause was found comes before one that was only seen.
  const auto rank_of = [](const HostDiagnosis& one) {
    return std::pair(one.diagnosis.verdict, one.worst().blame.has_value());
  };
  findings_.stall_count += found.diagnosis.follows_stall ? 1 : 0;
  std::vector<HostDiagnosis>& kept = findings_.diagnoses;
  const auto place =
      std::ranges::find_if(kept, [&](const HostDiagnosis& other) { return rank_of(other) < rank_of(found); });
  kept.insert(place, std::move(found));
  if (kept.size() > kMostDiagnoses) kept.pop_back();
}

void Survey::diagnose(const Dump& dump) {
  const Diagnosis& diagnosis = dump.diagnosis;
  if (!filter_.passes(diagnosis)) return;
  HostDiagnosis found{findings_.sources.back().host, diagnosis, dump.findings};
  if (charts_) add_threads(found, dump);
  if (diagnosis.time >= filter_.period.start) return keep(std::move(found));
  // No later state ends a deadlock.
  const auto known = earlier_.find(diagnosis.pid);
  if (known != earlier_.end() ? known->second.diagnosis.verdict != Verdict::deadlocked
                              : earlier_.size() < kMostProcesses)
    earlier_[diagnosis.pid] = std::move(found);
}

void Survey::recover(const Recovery& recovery) {
  if (recovery.time < filter_.period.start) earlier_.erase(recovery.pid);
}

void Survey::finish(const Summary& summary) { findings_.sources.back().summary = summary; }

void Survey::end(const Period& period, std::vector<std::string> damage) {
  Source& source = findings_.sources.back();
  source.period = period;
  for (auto& [pid, found] : std::exchange(earlier_, {})) {
    if (period.end >= filter_.period.start) keep(std::move(found));
  }
  source.damage = std::move(damage);
  source.window = {std::max(period.start, filter_.period.start), std::min(period.end, filter_.period.end)};
  if (source.summary.processes == 0 || source.window.end < source.window.start) return;
  // Less than the period if chunks are missing.
  source.watched = source.summary.elapsed;
  if (source.window.start != period.start || source.window.end != period.end)
    source.watched = std::min(source.watched, source.window.end - source.window.start);
  for (const auto& [pid, place] : pids_) add_capped(findings_.processes[place].watched, source.watched);
}

Findings Survey::findings() && {
  for (Site& site : table_.by_harm()) {
    SiteState& state = sites_[site.number];
    std::ranges::stable_sort(state.shares, std::greater<>(), &Share::total);
    // The process's figure is too low if some carriers' events are missing. It is at least that of any site.
    for (const Share& share : state.shares) {
      Nanos& all_held = findings_.processes[share.process].all_held;
      all_held = std::max(all_held, share.all_held);
    }
    findings_.sites.push_back({std::move(site), state.durations.percentile(50),
                               state.durations.percentile(99), state.longest_is_lower_bound,
                               state.blockers.by_total(), std::move(state.shares)});
  }
  for (const ReportedProcess& process : findings_.processes) {
    add_capped(findings_.held, process.held);
    add_capped(findings_.all_held, process.all_held);
    add_capped(findings_.sampled, std::max(capped_sum(process.sampled, -process.in_turns), Nanos()));
  }
  for (const Source& source : findings_.sources) {
    findings_.events += source.events;
    add_capped(findings_.watched, source.watched);
    add_capped(findings_.saturated, source.summary.saturated);
  }
  if (charts_) {
    forget_stacks();
    findings_.lanes = std::move(lanes_).sorted();
    findings_.flames = flames_.summed();
    findings_.stacks = std::move(span_stacks_).all();
  }
  return std::move(findings_);
}

}  // namespace pintrace::report
