#include "analysis/report/changes.hpp"
#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace::report {
namespace {

bool is_a_state(Verdict verdict) {
  return verdict == Verdict::contended || (is_problem(verdict) && verdict != Verdict::starved);
}

std::vector<Site> sites_in(const Findings& findings) {
  std::vector<Site> sites;
  std::ranges::transform(findings.sites, std::back_inserter(sites), &SiteProfile::site);
  return sites;
}

std::optional<Verdict> state_at(const Findings& findings, const Frame& place) {
  const auto is_there = [&](const std::optional<Frame>& frame) {
    return frame && is_same_function(*frame, place);
  };
  for (const HostDiagnosis& found : findings.diagnoses) {
    if (is_a_state(found.diagnosis.verdict) &&
        (is_there(found.worst().blame) || std::ranges::any_of(found.worst().chain, is_there, &Step::frame)))
      return found.diagnosis.verdict;
  }
  return std::nullopt;
}

// A hang that no longer pins, as after an upgrade of the JDK, has left no site. It has not gone.
void add_states(SiteChange& change, const Findings& before, const Findings& after) {
  change.state = change.trend < Trend::same ? state_at(after, change.frame) : std::nullopt;
  // Threads that only queue for a lock no longer keep others from their carriers.
  if (change.state == Verdict::contended) {
    change.trend = Trend::better;
  } else if (change.state) {
    change.trend = change.state > state_at(before, change.frame) ? Trend::worse : Trend::same;
    change.few_events = false;
  }
}

Rates rates_of(const Findings& findings) {
  Nanos harm = findings.all_held;
  for (const ReportedProcess& process : findings.processes) add_capped(harm, process.starved);
  const auto rate = [&](Nanos time) {
    return per_minute(static_cast<double>(time.count()), findings.watched);
  };

  const Nanos time = capped_sum(
      findings.held,
      findings.sampled > threshold::kManyShortHolds * findings.watched ? findings.sampled : Nanos());
  return {rate(harm), rate(time)};
}

Trend overall_trend(const Findings& before, const Findings& after) {
  const auto hang_in = [](const Findings& findings) {
    return is_problem(worst_state(findings).value_or(Verdict::healthy)) ? worst_state(findings)
                                                                        : std::nullopt;
  };
  if (hang_in(after)) return hang_in(after) > hang_in(before) ? Trend::worse : Trend::same;
  if (hang_in(before)) return Trend::better;
  const Trend by_holds = trend_between(rates_of(before), rates_of(after));
  if (by_holds != Trend::same || worst_state(after) == worst_state(before)) return by_holds;
  return worst_state(after) ? Trend::worse : Trend::better;
}

}  // namespace

std::optional<Verdict> worst_state(const Findings& findings) {
  std::optional<Verdict> worst;
  for (const HostDiagnosis& found : findings.diagnoses) {
    if (is_a_state(found.diagnosis.verdict)) worst = std::max(worst, std::optional(found.diagnosis.verdict));
  }
  return worst;
}

void compare_with_baseline(Report& report) {
  const Findings &before = report.baseline.value(), &after = report.findings;
  if (before.watched <= Nanos() || after.watched <= Nanos()) return;
  report.changes = compare_sites(sites_in(before), before.watched, sites_in(after), after.watched);
  for (SiteChange& change : report.changes) add_states(change, before, after);
  report.trend = overall_trend(before, after);
}

}  // namespace pintrace::report
