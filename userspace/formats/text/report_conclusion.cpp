#include "formats/text/report_conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "analysis/capped_sum.hpp"
#include "analysis/hangs/wording.hpp"
#include "base/text.hpp"
#include "formats/text/dump_text.hpp"
#include "formats/text/report_wording.hpp"
#include "formats/text/text_stack.hpp"
#include "formats/text/text_writer.hpp"

namespace pintrace::report {
namespace {

using namespace std::chrono_literals;

// One finding of a report. The most serious one becomes the verdict.
struct Observation {
  Outcome outcome;
  std::string sentence;
  bool is_of_chain = false;
};

// "1.20s of 10.00s (12%)". A hold may have begun before the recording did.
std::string part_of(Nanos part, Nanos whole) {
  if (part > whole || whole <= 0ns) return format_duration(part);
  return fmt::format("{} of {} ({})", format_duration(part), format_duration(whole), percent_of(part, whole));
}

// A diagnosis is taken because of a stall, but may come too late to see it. Its sentence then denies it.
bool missed_the_stall(const Diagnosis& diagnosis) {
  return diagnosis.follows_stall && diagnosis.verdict < Verdict::starved;
}

Outcome outcome_of(const Diagnosis& diagnosis) {
  if (missed_the_stall(diagnosis)) return Outcome::starved;
  return static_cast<Outcome>(std::ranges::find(kOutcomeNames, name_of(diagnosis.verdict)) -
                              kOutcomeNames.begin());
}

std::string_view explanation_of(const Diagnosis& diagnosis) {
  if (diagnosis.verdict == Verdict::unknown)
    return "The dump that was taken then could not read everything, so a deadlock is not ruled out.";
  return missed_the_stall(diagnosis) ? std::string_view() : diagnosis.sentence;
}

std::string describe_diagnosis(const Findings& findings, const HostDiagnosis& found) {
  const Diagnosis& diagnosis = found.diagnosis;
  const std::string process = process_label(findings, {found.host, diagnosis.pid, diagnosis.process_name});
  if (missed_the_stall(diagnosis)) {
    return fmt::format("Every carrier of {} was held for a second or more, at some time before {}.", process,
                       local_date_and_time(diagnosis.time));
  }
  if (!diagnosis.follows_stall || diagnosis.verdict == Verdict::paused)
    return fmt::format("A dump found {} {} at {}.", process, name_of(diagnosis.verdict),
                       local_date_and_time(diagnosis.time));
  if (diagnosis.verdict == Verdict::starved && diagnosis.held < diagnosis.carriers)
    return fmt::format("Holds took the carriers of {} while threads queued, at {}.", process,
                       local_date_and_time(diagnosis.time));
  return fmt::format("{} of {} of {} {} held at {}.", diagnosis.held,
                     counted(diagnosis.carriers, carrier_noun(diagnosis)), process,
                     diagnosis.held == 1 ? "was" : "were", local_date_and_time(diagnosis.time));
}

Observation starvation(const Findings& findings) {
  const auto& worst = *std::ranges::max_element(findings.processes, {}, &ReportedProcess::all_held);
  const auto others =
      static_cast<std::uint64_t>(std::ranges::count_if(findings.processes, [&](const ReportedProcess& other) {
        return &other != &worst && other.all_held > 0ns;
      }));
  return {Outcome::starved,
          fmt::format("{} of {} was held for at least {}.{}",
                      worst.loop_held_until ? "An event loop" : "Every carrier",
                      process_label(findings, worst), part_of(worst.all_held, worst.watched),
                      others > 0 ? fmt::format(" {} ran out of carriers too.",
                                               counted(others, "other process", "other processes"))
                                 : "")};
}

// Any service has stray short waits.
bool has_many_short_holds(const Findings& findings) { return findings.sampled > findings.watched / 20; }

std::optional<Observation> starvation_by_short_holds(const Findings& findings) {
  const auto worst = std::ranges::max_element(findings.processes, {}, &ReportedProcess::starved);
  if (worst == findings.processes.end() || worst->starved < std::max<Nanos>(500ms, worst->all_held))
    return std::nullopt;
  return Observation{
      Outcome::starved,
      fmt::format("Waits under the threshold kept the carriers of {} for about {} while threads queued.",
                  process_label(findings, *worst), part_of(worst->starved, worst->watched))};
}

Observation short_holding(const Findings& findings) {
  return {Outcome::held, fmt::format("Waits under the threshold held carriers for about {} in all.",
                                     format_duration(findings.sampled))};
}

bool is_incomplete(const Source& source) { return has_gaps(source.summary) || !source.damage.empty(); }

Observation holding(const Findings& findings) {
  const bool saw_all = findings.pressure_known && findings.filtered_out == 0 &&
                       std::ranges::none_of(findings.sources, is_incomplete);
  const bool never_all =
      saw_all && findings.all_held == 0ns && findings.stall_count == 0 && !has_many_short_holds(findings);
  return {Outcome::held,
          fmt::format("Threads held their carriers {}, for {} in all{}.", counted(findings.holds, "time"),
                      format_duration(findings.held), never_all ? ", but never all of them at once" : "")};
}

Observation saturation(const Findings& findings, bool filtered) {
  Nanos elapsed{};
  for (const Source& source : findings.sources) add_capped(elapsed, source.summary.elapsed);
  return {
      Outcome::saturated,
      fmt::format("Carriers were saturated for {}{}: threads queued, and none of the carriers was pinned, "
                  "blocked or idle.",
                  part_of(findings.saturated, elapsed), filtered ? ", whatever the filters" : "")};
}

bool watched_holds(const Source& source) {
  return source.watched > 0ns && source.summary.carriers != 0 &&
         std::ranges::any_of(source.summary.watched, holds_carrier);
}

bool was_idle(const Source& source) { return saw_no_thread_run(source.summary) && !is_incomplete(source); }

// "pinned for 20ms or busy for 100ms": what every recording would have seen.
std::string ruled_out(const Findings& findings) {
  std::vector<EventType> kinds{EventType::pinned, EventType::blocked, EventType::busy};
  Nanos threshold{}, busy_threshold{};
  for (const Source& source : findings.sources) {
    std::erase_if(kinds,
                  [&](EventType kind) { return std::ranges::count(source.summary.watched, kind) == 0; });
    threshold = std::max(threshold, source.summary.threshold);
    busy_threshold = std::max(busy_threshold, source.summary.busy_threshold);
  }
  std::vector<std::string> claims;
  for (const EventType kind : kinds) {
    const Nanos least = kind == EventType::busy ? busy_threshold : threshold;
    claims.push_back(fmt::format("{}{}", name_of(kind), least > 0ns ? " for " + format_setting(least) : ""));
  }
  return claims.empty() ? "seen to hold its carrier" : fmt::format("{}", fmt::join(claims, " or "));
}

Observation absence(const Findings& findings, bool filtered) {
  if (filtered && findings.events == 0) {
    return {Outcome::unknown, fmt::format("No event matches the filters, which leave out {}.",
                                          counted(findings.filtered_out, "event"))};
  }
  if (filtered) return {Outcome::unknown, "None of the events that match the filters held a carrier."};
  if (std::ranges::all_of(findings.sources, was_idle))
    return {Outcome::unknown, "No virtual or green thread ran, so this says nothing about pins."};
  if (std::ranges::none_of(findings.sources, watched_holds))
    return {Outcome::unknown, "No carrier was watched, so this says nothing about pins."};
  if (!std::ranges::all_of(findings.sources, watched_holds) ||
      std::ranges::any_of(findings.sources, is_incomplete))
    return {Outcome::unknown, "No thread was seen to hold its carrier, but not everything was seen."};
  return {Outcome::healthy, fmt::format("In {}, no thread was {}, and nothing was lost.",
                                        format_duration(findings.watched), ruled_out(findings))};
}

// Those whose outcome is from `least` to `most`.
void add_diagnoses(std::vector<Observation>& seen, const Findings& findings, Outcome least, Outcome most) {
  constexpr std::size_t kMostShown = 3;
  std::set<std::string_view> said;
  std::uint64_t stalls = 0;
  for (const HostDiagnosis& found : findings.diagnoses) {
    const Diagnosis& diagnosis = found.diagnosis;
    const Outcome outcome = outcome_of(diagnosis);
    const std::string_view sentence = explanation_of(diagnosis);
    if (outcome < least || outcome > most || said.size() == kMostShown || !said.insert(sentence).second)
      continue;
    stalls += diagnosis.follows_stall ? 1 : 0;
    seen.push_back({outcome, describe_diagnosis(findings, found)});
    if (sentence.empty() || missed_the_stall(diagnosis)) {
      if (!sentence.empty()) seen.push_back({outcome, std::string(sentence)});
      continue;
    }
    const bool is_first = &found == &findings.diagnoses.front();
    // The sentence of a deadlock is its whole chain.
    seen.push_back(
        {outcome, printable(sentence), is_first && outcome == Outcome::deadlocked && !found.chain.empty()});
    if (said.size() > 1) continue;
    for (const std::string& step : describe_chain(found.chain)) seen.push_back({outcome, step, is_first});
    if (!diagnosis.follows_stall && !found.advice.empty())
      seen.push_back({outcome, printable(found.advice), is_first});
  }
  if (most >= Outcome::starved && findings.stall_count > stalls) {
    seen.push_back({Outcome::starved, fmt::format("In all, holds took the carriers for a second or more {}.",
                                                  counted(findings.stall_count, "time"))});
  }
}

// Adds hints on what to examine next.
void add_pointers(std::vector<std::string>& details, const Findings& findings) {
  const Site* worst = nullptr;
  std::uint64_t hung = 0, shorter = 0;
  for (const SiteProfile& profile : findings.sites) {
    if (!holds_carrier(profile.site.type)) continue;
    if (worst == nullptr && (findings.holds > 0 || has_many_short_holds(findings))) worst = &profile.site;
    hung += profile.site.hung;
  }
  for (const Source& source : findings.sources) shorter += source.summary.below_threshold;
  if (hung > 0) details.push_back(counted(hung, "hold") + " never ended.");
  if (worst != nullptr) {
    details.push_back(fmt::format("The most harm came from {} ({}).", describe_frame(worst->frame),
                                  printable(worst->reason)));
  } else if (shorter > 0 && findings.filtered_out == 0 && findings.sites.empty()) {
    details.push_back(fmt::format("{} under the threshold; record with a lower --threshold to see where.",
                                  counted(shorter, "event was", "events were")));
  }
}

void add_warnings(std::vector<std::string>& warnings, const Findings& findings) {
  for (const Source& source : findings.sources) {
    const Summary& summary = source.summary;
    const auto warn = [&](const std::string& text) { warnings.push_back(source.path + ": " + text); };
    warnings.insert(warnings.end(), source.damage.begin(), source.damage.end());
    if (summary.lost > 0) {
      warn(fmt::format("{} LOST while recording; next time raise --threshold or --buffer-size",
                       counted(summary.lost, "event was", "events were")));
    }
    if (summary.skipped > 0) warn(counted(summary.skipped, "process", "processes") + " could not be traced");
    if (summary.missed > 0)
      warn(counted(summary.missed, "process", "processes") + " ran before being attached");
    if (summary.processes == 0) warn("it saw no process that can be traced");
    if (saw_no_thread_run(summary)) warn("it saw no virtual or green thread run");
    for (const Source* other = findings.sources.data(); other != &source; ++other) {
      if (other->host == source.host && other->summary.target == summary.target &&
          other->period.start < source.period.end && source.period.start < other->period.end) {
        warn(fmt::format("it overlaps {} on the same host and target, so events may count twice",
                         other->path));
        break;
      }
    }
  }
}

template <class Setting>
bool differ(const Findings& first, const Findings& second, Setting Summary::* setting) {
  const auto values = [&](const Findings& findings) {
    std::set<Setting> found;
    for (const Source& source : findings.sources) found.insert(source.summary.*setting);
    return found;
  };
  return values(first) != values(second);
}

}  // namespace

Conclusion conclude(const Findings& findings, bool filtered, Chain chain) {
  std::vector<Observation> seen;
  add_diagnoses(seen, findings, Outcome::stuck, Outcome::deadlocked);
  // A few pins do not explain a long queue.
  const bool mostly_saturated = findings.saturated > capped_sum(findings.held, findings.sampled) && !filtered;
  if (mostly_saturated) {
    add_diagnoses(seen, findings, Outcome::throttled, Outcome::throttled);
    seen.push_back(saturation(findings, filtered));
    seen.push_back(
        {Outcome::saturated,
         "That is overload or a storm of yields, and not pinning: look for a thread that yields in "
         "a loop, or add CPUs and carriers."});
  }
  if (const auto starved = starvation_by_short_holds(findings)) seen.push_back(*starved);
  if (findings.all_held > 0ns) seen.push_back(starvation(findings));
  add_diagnoses(seen, findings, Outcome::contended,
                mostly_saturated ? Outcome::saturated : Outcome::throttled);
  if (findings.holds > 0) seen.push_back(holding(findings));
  if (has_many_short_holds(findings)) seen.push_back(short_holding(findings));
  if (seen.empty() || (findings.holds == 0 && findings.diagnoses.empty() && !has_many_short_holds(findings)))
    seen.push_back(absence(findings, filtered));
  if (findings.saturated > 0ns && !mostly_saturated) seen.push_back(saturation(findings, filtered));

  Conclusion conclusion{seen.front().outcome, seen.front().sentence, {}};
  for (const Observation& further : std::span(seen).subspan(1)) {
    if (chain == Chain::in_details || !further.is_of_chain) conclusion.details.push_back(further.sentence);
  }
  add_pointers(conclusion.details, findings);
  return conclusion;
}

std::vector<std::string> warnings_about(const Report& report) {
  std::vector<std::string> warnings;
  add_warnings(warnings, report.findings);
  if (const auto& baseline = report.baseline) {
    add_warnings(warnings, *baseline);
    if (differ(*baseline, report.findings, &Summary::threshold) ||
        differ(*baseline, report.findings, &Summary::busy_threshold)) {
      warnings.emplace_back(
          "the baseline was recorded with other thresholds, so a change may come from those");
    }
    if (differ(*baseline, report.findings, &Summary::watched))
      warnings.emplace_back("the baseline watched other kinds of event, so a change may come from that");
    if (baseline->events == 0 && baseline->filtered_out > 0)
      warnings.emplace_back("the filters leave nothing of the baseline; --pid must list its processes too");
  }
  for (std::string& warning : warnings) warning = printable(warning);
  return warnings;
}

}  // namespace pintrace::report
