#include "diagnosis/recordings/diagnose_recordings.hpp"

#include <algorithm>
#include <set>

#include "analysis/events/coverage.hpp"
#include "base/capped_sum.hpp"
#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace::report {
namespace {

using Kind = Observation::Kind;

bool watched_holds(const Source& source) {
  return source.watched > Nanos() && source.summary.carriers != 0 &&
         std::ranges::any_of(source.summary.watched, holds_carrier);
}

bool was_idle(const Source& source) { return saw_no_thread_run(source.summary) && !is_incomplete(source); }

// Finding nothing proves something only if everything was seen.
Observation explain_absence(const Findings& findings, bool filtered) {
  const std::vector<Source>& sources = findings.sources;
  if (filtered)
    return {Verdict::unknown, findings.events == 0 ? Kind::no_event_matches : Kind::no_hold_matches};
  if (std::ranges::all_of(sources, was_idle)) return {Verdict::unknown, Kind::no_thread_ran};
  if (std::ranges::none_of(sources, watched_holds)) return {Verdict::unknown, Kind::no_carrier_watched};
  if (!std::ranges::all_of(sources, watched_holds) || std::ranges::any_of(sources, is_incomplete))
    return {Verdict::unknown, Kind::incomplete};
  return {Verdict::healthy, Kind::clear};
}

// The worst few that say different things.
void add_dumps(std::vector<Observation>& seen, const Findings& findings) {
  constexpr std::size_t kMostShown = 3;
  std::set<std::string_view> said;
  std::uint64_t stalls = 0;
  for (const HostDiagnosis& found : findings.diagnoses) {
    if (said.size() == kMostShown || !said.insert(found.diagnosis.sentence).second) continue;
    stalls += found.diagnosis.follows_stall ? 1 : 0;
    seen.push_back({found.diagnosis.verdict, Kind::dump, &found});
  }
  if (findings.stall_count > stalls) seen.push_back({Verdict::starved, Kind::further_stalls});
}

void add_holds(std::vector<Observation>& seen, const Findings& findings, Verdict if_all_were_held) {
  const auto worst_by = [&](Nanos ReportedProcess::* time) {
    return &*std::ranges::max_element(findings.processes, {}, time);
  };
  if (findings.processes.empty()) return;
  if (const ReportedProcess* worst = worst_by(&ReportedProcess::starved);
      worst->starved >= std::max<Nanos>(threshold::kStarvedByShortHolds, worst->all_held))
    seen.push_back({if_all_were_held, Kind::starved_by_short_holds, nullptr, worst});
  if (findings.all_held > Nanos())
    seen.push_back({if_all_were_held, Kind::all_held, nullptr, worst_by(&ReportedProcess::all_held)});
  if (findings.holds > 0) seen.push_back({Verdict::held, Kind::holds});
  if (has_many_short_holds(findings)) seen.push_back({Verdict::held, Kind::short_holds});
}

}  // namespace

bool has_many_short_holds(const Findings& findings) {
  return findings.sampled > threshold::kManyShortHolds * findings.watched;
}

bool is_incomplete(const Source& source) { return has_gaps(source.summary) || !source.damage.empty(); }

std::vector<Observation> diagnose(const Findings& findings, bool filtered) {
  std::vector<Observation> seen;
  add_dumps(seen, findings);
  // A few pins do not explain a long queue.
  const bool mostly_saturated = findings.saturated > capped_sum(findings.held, findings.sampled) && !filtered;
  if (mostly_saturated) seen.push_back({Verdict::saturated, Kind::saturated});
  add_holds(seen, findings, mostly_saturated ? Verdict::held : Verdict::starved);
  std::ranges::stable_sort(seen, std::greater<>(), &Observation::verdict);
  if (findings.holds == 0 && findings.diagnoses.empty() && !has_many_short_holds(findings))
    seen.push_back(explain_absence(findings, filtered));
  if (findings.saturated > Nanos() && !mostly_saturated)
    seen.push_back({Verdict::healthy, Kind::briefly_saturated});
  return seen;
}

}  // namespace pintrace::report
