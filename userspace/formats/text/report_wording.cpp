#include "formats/text/report_wording.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "analysis/report/changes.hpp"
#include "base/capped_sum.hpp"
#include "base/text.hpp"
#include "base/top_of.hpp"
#include "formats/text/event_text.hpp"
#include "formats/text/site_text.hpp"
#include "formats/text/text_stack.hpp"

namespace pintrace::report {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostListed = 3;

std::string duration_or_none(Nanos length) {
  return length > 0ns ? format_duration(length) : std::string(kNone);
}

std::string describe_blocker(const Blocker& blocker) {
  std::string text(blocker.kind);
  std::ranges::replace(text, '_', ' ');
  // A name such as "pipe:[7]" already includes the kind.
  if (blocker.name.starts_with(text + ":")) text.clear();
  if (!blocker.name.empty()) text += (text.empty() ? "" : " ") + printable(blocker.name);
  if (blocker.role == Role::none) return text;
  constexpr std::array<std::string_view, kRoleNames.size()> kVerbs{"", "held", "initialized", "notified",
                                                                   "woken"};
  return fmt::format("{}{}{} by {}", text, text.empty() ? "" : ", ",
                     kVerbs.at(static_cast<std::size_t>(blocker.role)),
                     blocker.thread.empty() ? "a thread with no name" : printable(blocker.thread));
}

// A line for each of the first few, with its part of the site's time unless that is all of it.
template <class Item, class Describe>
void list_parts(std::vector<Fact>& facts, std::string label, const std::vector<Item>& items, Nanos whole,
                Describe describe) {
  for (const Item& item : top_of(items, kMostListed)) {
    const std::string part =
        item.total < whole ? fmt::format(": {} of the time", percent_of(item.total, whole)) : "";
    facts.push_back({std::exchange(label, ""), describe(item) + part});
  }
  if (items.size() > kMostListed) facts.push_back({"", "and others"});
}

std::string time_a_minute(Nanos time, const Findings& findings) {
  const double rate = per_minute(static_cast<double>(time.count()), findings.watched);
  constexpr double kLongest = 1e18;
  return duration_or_none(Nanos(std::llround(std::clamp(rate, 0.0, kLongest))));
}

std::string count_a_minute(std::uint64_t count, const Findings& findings) {
  const double rate = per_minute(static_cast<double>(count), findings.watched);
  if (rate <= 0) return std::string(kNone);
  return rate < 10 ? fmt::format("{:.2g}", rate) : fmt::format("{:.0f}", rate);
}

std::string describe_shift(std::string_view what, Nanos Findings::* time, const Report& report) {
  const Findings &before = *report.baseline, &after = report.findings;
  const double old_rate = per_minute(static_cast<double>((before.*time).count()), before.watched);
  const double new_rate = per_minute(static_cast<double>((after.*time).count()), after.watched);
  const auto amount = [&](const Findings& side) {
    return side.*time > 0ns ? time_a_minute(side.*time, side) + " a minute" : std::string(kNone);
  };
  const std::string change =
      old_rate > 0 && new_rate > 0 ? fmt::format(" ({:+.0f}%)", (new_rate / old_rate - 1) * 100) : "";
  return fmt::format("{}: {} before, {} now{}.", what, amount(before), amount(after), change);
}

}  // namespace

std::string local_date_and_time(WallTime time) {
  return fmt::format("{:%F %T %z}", fmt::localtime(std::chrono::system_clock::to_time_t(time)));
}

std::string percent_of(Nanos part, Nanos whole) {
  const double percent = 100 * static_cast<double>(part.count()) / static_cast<double>(whole.count());
  if (percent < 1) return "<1%";
  return percent > 99 && part < whole ? ">99%" : fmt::format("{:.0f}%", percent);
}

std::string process_label(const Findings& findings, const ReportedProcess& process) {
  const bool one_host = std::ranges::all_of(
      findings.sources, [&](const Source& source) { return source.host == findings.sources.front().host; });
  const std::string name =
      process.pid == 0 ? "further processes" : describe_process(process.pid, std::nullopt, process.name);
  return one_host ? name : fmt::format("{} on {}", name, printable(process.host));
}

std::string describe_source(const Source& source) {
  return printable(
      fmt::format("{}: {}, from {}", source.path, source.host, local_date_and_time(source.period.start)));
}

std::string describe_filters(const Report& report) {
  const Findings& findings = report.findings;
  return printable(fmt::format("{}: {} of {}", fmt::join(report.filters, " "), findings.events,
                               counted(findings.events + findings.filtered_out, "event")));
}

std::array<std::string, kSiteColumns.size()> site_figures(const SiteProfile& profile) {
  const Site& site = profile.site;
  if (site.count == 0) return {"-", describe_total(site), "-", "-", "-", "-"};
  return {site.all_held > 0ns ? format_duration(site.all_held) : "-",
          describe_total(site),
          std::to_string(site.count),
          format_duration(profile.median),
          format_duration(profile.p99),
          (profile.longest_is_lower_bound ? ">" : "") + format_duration(site.longest)};
}

std::vector<Fact> site_facts(const Findings& findings, const SiteProfile& profile) {
  std::vector<Fact> facts;
  const Nanos time = capped_sum(profile.site.total, profile.site.sampled);
  if (const std::string more = describe_further_harm(profile.site); !more.empty())
    facts.push_back({"harm", more});
  list_parts(facts, "blocker", profile.blockers, time, describe_blocker);
  if (findings.processes.size() > 1) {
    list_parts(facts, "where", profile.shares, time, [&](const Share& share) {
      return process_label(findings, findings.processes[share.process]);
    });
  }
  if (!profile.site.advice.empty()) facts.push_back({"advice", printable(profile.site.advice)});
  return facts;
}

std::array<std::array<std::string, 2>, kChangeColumns.size()> change_figures(const Report& report,
                                                                             const SiteChange& change) {
  const Findings &before = *report.baseline, &after = report.findings;
  return {{{time_a_minute(change.before.all_held, before), time_a_minute(change.after.all_held, after)},
           {time_a_minute(change.before.time(), before), time_a_minute(change.after.time(), after)},
           {count_a_minute(change.before.count, before), count_a_minute(change.after.count, after)},
           {duration_or_none(change.before.longest), duration_or_none(change.after.longest)}}};
}

std::string describe_changed_site(const SiteChange& change) {
  const std::vector<int>&before = change.before.lines, &after = change.after.lines;
  const std::vector<int>& lines = after.empty() ? before : after;
  Frame frame = change.frame;
  if (lines.empty() || frame.file.empty()) return describe_frame(frame);
  frame.line = lines.front();
  std::string text = describe_frame(frame);
  for (const int line : std::span(lines).subspan(1)) text += fmt::format(",{}", line);
  if (!before.empty() && before != lines) text += fmt::format(" (was {})", fmt::join(before, ","));
  return text;
}

std::string remark_on(const SiteChange& change) {
  if (change.state)
    return fmt::format("{} {}", change.trend == Trend::same ? "still" : "now", name_of(*change.state));
  return change.few_events ? "too few events to be sure" : "";
}

bool is_bad_news(const Report& report) {
  return report.trend == Trend::worse || is_problem(worst_state(report.findings).value_or(Verdict::healthy));
}

std::string describe_trend(const Report& report) {
  const std::optional<Verdict> before = worst_state(report.baseline.value()),
                               after = worst_state(report.findings);
  if (report.trend == Trend::same && after && after == before)
    return fmt::format("Still {}.", name_of(*after));
  const std::string state =
      after    ? fmt::format(": it is {} {}", after == before ? "still" : "now", name_of(*after))
      : before ? fmt::format(": it is no longer {}", name_of(*before))
               : "";
  if (report.trend == Trend::same)
    return after ? fmt::format("No better than the baseline{}.", state) : "About the same as the baseline.";
  return fmt::format("{} than the baseline{}.", report.trend == Trend::worse ? "Worse" : "Better", state);
}

std::vector<std::string> describe_comparison(const Report& report) {
  const Findings &before = *report.baseline, &after = report.findings;
  if (before.watched == 0ns || after.watched == 0ns)
    return {"Nothing was watched on one side, so there is nothing to compare."};
  std::vector<std::string> sentences;
  if (before.all_held > 0ns || after.all_held > 0ns)
    sentences.push_back(describe_shift("Time with every carrier held", &Findings::all_held, report));
  sentences.push_back(describe_shift("Time that threads held carriers", &Findings::held, report));
  if (before.sampled > 0ns || after.sampled > 0ns)
    sentences.push_back(describe_shift("Time in waits under the threshold", &Findings::sampled, report));
  if (before.saturated > 0ns || after.saturated > 0ns)
    sentences.push_back(describe_shift("Time with carriers saturated", &Findings::saturated, report));
  sentences.push_back(fmt::format("Rates are per minute watched: {} in the baseline, {} now.",
                                  format_duration(before.watched), format_duration(after.watched)));
  return sentences;
}

}  // namespace pintrace::report
