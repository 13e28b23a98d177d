#include "formats/text/report_conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/capped_sum.hpp"
#include "base/text.hpp"
#include "diagnosis/recordings/diagnose_recordings.hpp"
#include "formats/text/dump_text.hpp"
#include "formats/text/report_wording.hpp"
#include "formats/text/text_stack.hpp"
#include "formats/text/text_writer.hpp"
#include "wording/phrases.hpp"

namespace pintrace::report {
namespace {

using namespace std::chrono_literals;

// "1.20s of 10.00s (12%)". A hold may have begun before the recording did.
std::string part_of(Nanos part, Nanos whole) {
  if (part > whole || whole <= 0ns) return format_duration(part);
  return fmt::format("{} of {} ({})", format_duration(part), format_duration(whole), percent_of(part, whole));
}

std::string describe_dump_in(const Findings& findings, const HostDiagnosis& found) {
  const Diagnosis& diagnosis = found.diagnosis;
  const std::string process = process_label(findings, {found.host, diagnosis.pid, diagnosis.process_name});
  const std::string time = local_date_and_time(diagnosis.time);
  if (!diagnosis.follows_stall || diagnosis.verdict == Verdict::paused)
    return fmt::format("A dump found {} {} at {}.", process, name_of(diagnosis.verdict), time);
  if (diagnosis.verdict == Verdict::starved && diagnosis.held < std::max(diagnosis.carriers, 1U)) {
    return found.worst().blame
               ? fmt::format("Holds took the carriers of {} while threads queued, at {}.", process, time)
               : fmt::format("Every carrier of {} was held for a second or more, at some time before {}.",
                             process, time);
  }
  return fmt::format("{} of {} of {} {} held at {}.", diagnosis.held,
                     counted(diagnosis.carriers, carrier_noun(diagnosis.scheduler)), process,
                     diagnosis.held == 1 ? "was" : "were", time);
}

// Only the worst dump gets its chain and its advice. With Chain::apart, the caller shows those.
void add_dump(std::vector<std::string>& lines, const Findings& findings, const HostDiagnosis& found,
              Chain chain) {
  const FindingView& worst = found.worst();
  const bool is_worst = &found == &findings.diagnoses.front();
  const bool is_shown_apart = is_worst && chain == Chain::apart;
  lines.push_back(describe_dump_in(findings, found));
  // The sentence of a deadlock is its whole chain.
  if (!is_shown_apart || worst.verdict != Verdict::deadlocked || worst.chain.empty())
    lines.push_back(printable(found.diagnosis.sentence));
  if (is_worst && !is_shown_apart) {
    std::ranges::move(describe_chain(worst.chain), std::back_inserter(lines));
    if (!found.diagnosis.follows_stall && !worst.advice.empty()) lines.push_back(printable(worst.advice));
  }
  for (const FindingView& finding : further_findings(found.findings))
    lines.push_back(describe_further_finding(finding, found.diagnosis.pid));
  if (worst.verdict < Verdict::deadlocked && worst.verdict != Verdict::unknown &&
      std::ranges::count(found.findings, Verdict::unknown, &FindingView::verdict) != 0)
    lines.emplace_back(
        "The dump that was taken then could not read everything, so a deadlock is not ruled out.");
}

std::string describe_starvation(const Findings& findings, const ReportedProcess& worst) {
  const auto others =
      static_cast<std::uint64_t>(std::ranges::count_if(findings.processes, [&](const ReportedProcess& other) {
        return &other != &worst && other.all_held > 0ns;
      }));
  return fmt::format(
      "{} of {} was held for at least {}.{}", worst.loop_held_until ? "An event loop" : "Every carrier",
      process_label(findings, worst), part_of(worst.all_held, worst.watched),
      others > 0
          ? fmt::format(" {} ran out of carriers too.", counted(others, "other process", "other processes"))
          : "");
}

std::string describe_holds(const Findings& findings) {
  const bool saw_all = findings.pressure_known && findings.filtered_out == 0 &&
                       std::ranges::none_of(findings.sources, is_incomplete);
  const bool never_all =
      saw_all && findings.all_held == 0ns && findings.stall_count == 0 && !has_many_short_holds(findings);
  return fmt::format("Threads held their carriers {}, for {} in all{}.", counted(findings.holds, "time"),
                     format_duration(findings.held), never_all ? ", but never all of them at once" : "");
}

std::string describe_saturation(const Findings& findings, bool filtered) {
  Nanos elapsed{};
  for (const Source& source : findings.sources) add_capped(elapsed, source.summary.elapsed);
  return fmt::format(
      "Carriers were saturated for {}{}: threads queued, and none of the carriers was pinned, "
      "blocked or idle.",
      part_of(findings.saturated, elapsed), filtered ? ", whatever the filters" : "");
}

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

std::string describe_figures(const Observation& seen, const Findings& findings, bool filtered) {
  using Kind = Observation::Kind;
  switch (seen.kind) {
    case Kind::dump:
      break;
    case Kind::further_stalls:
      return fmt::format("In all, holds took the carriers for a second or more {}.",
                         counted(findings.stall_count, "time"));
    case Kind::starved_by_short_holds:
      return fmt::format(
          "Waits under the threshold kept the carriers of {} for about {} while threads queued.",
          process_label(findings, *seen.process), part_of(seen.process->starved, seen.process->watched));
    case Kind::all_held:
      return describe_starvation(findings, *seen.process);
    case Kind::saturated:
    case Kind::briefly_saturated:
      return describe_saturation(findings, filtered);
    case Kind::holds:
      return describe_holds(findings);
    case Kind::short_holds:
      return fmt::format("Waits under the threshold held carriers for about {} in all.",
                         format_duration(findings.sampled));
    case Kind::no_event_matches:
      return fmt::format("No event matches the filters, which leave out {}.",
                         counted(findings.filtered_out, "event"));
    case Kind::no_hold_matches:
      return "None of the events that match the filters held a carrier.";
    case Kind::no_thread_ran:
      return "No virtual or green thread ran, so this says nothing about pins.";
    case Kind::no_carrier_watched:
      return "No carrier was watched, so this says nothing about pins.";
    case Kind::incomplete:
      return "No thread was seen to hold its carrier, but not everything was seen.";
    case Kind::clear:
      return fmt::format("In {}, no thread was {}, and nothing was lost.", format_duration(findings.watched),
                         ruled_out(findings));
  }
  return {};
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
  const std::vector<Observation> observations = diagnose(findings, filtered);
  std::vector<std::string> lines;
  for (const Observation& seen : observations) {
    if (seen.dump != nullptr) {
      add_dump(lines, findings, *seen.dump, chain);
    } else {
      lines.push_back(describe_figures(seen, findings, filtered));
    }
    if (seen.kind == Observation::Kind::saturated) {
      lines.emplace_back(
          "That is overload or a storm of yields, and not pinning: look for a thread that yields in "
          "a loop, or add CPUs and carriers.");
    }
  }
  Conclusion conclusion{observations.front().verdict, lines.front(), {lines.begin() + 1, lines.end()}};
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
