#include "formats/text/check_text.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/time.hpp"
#include "base/top_of.hpp"
#include "formats/text/event_text.hpp"
#include "formats/text/site_text.hpp"
#include "formats/text/text_stack.hpp"
#include "formats/text/text_writer.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostFailuresShown = 20;

std::string describe(BlindSpot spot, const Summary& summary) {
  switch (spot) {
    case BlindSpot::lost:
      return fmt::format("{} lost; raise --threshold or --buffer-size",
                         counted(summary.lost, "event was", "events were"));
    case BlindSpot::missed:
      return fmt::format(
          "{} ran or exited before pintrace had attached; run the check again on a less busy machine",
          counted(summary.missed, "process", "processes"));
    case BlindSpot::skipped:
      return fmt::format("{} could not be traced; see the lines that start \"pintrace: skipping\"",
                         counted(summary.skipped, "process", "processes"));
    case BlindSpot::no_process:
      return "no process could be traced; the tests must run on a JVM or in asyncio, or have the probes, and "
             "not in a daemon that was started earlier";
    case BlindSpot::nothing_ran:
      return "no virtual thread, green thread or watched event loop ran; the tests must use them, and not "
             "run in a "
             "daemon that was started earlier (use gradle --no-daemon, and mvn rather than mvnd)";
    case BlindSpot::no_events_watched:
      return "the traced runtime has none of the events asked for; change --events";
    case BlindSpot::interrupted:
      return "the check was stopped before the command had ended";
  }
  return {};
}

std::string describe_verdict(const CheckResult& result, const Style& style) {
  const std::string budget = describe_budget(result);
  switch (result.outcome()) {
    case Outcome::passed:
      return style.strong("Check passed") + ": " + budget + ".";
    case Outcome::blind:
      return style.alarm("Check INCONCLUSIVE") + ": " + budget +
             (result.blind_spots().front() == BlindSpot::nothing_ran ? ", but nothing ran that it can check."
                                                                     : ", but not everything was seen.");
    case Outcome::failed:
      break;
  }
  std::vector<std::string> reasons;
  if (!result.offences.empty()) reasons.push_back(budget);
  if (result.command_failed()) reasons.push_back(describe_command(*result.command));
  return fmt::format("{}: {}.", style.alarm("Check FAILED"), fmt::join(reasons, ", and "));
}

}  // namespace

std::string describe_budget(const CheckResult& result) {
  const Budget& budget = result.budget;
  std::vector<std::string> parts;
  if (budget.max_events)
    parts.push_back(
        fmt::format("{} against a budget of {}", counted(result.counted, "event"), *budget.max_events));
  if (budget.max_duration) {
    parts.push_back(fmt::format("{} longer than {}", counted(result.too_long, "event"),
                                format_setting(*budget.max_duration)));
  }
  if (result.allowed > 0) parts.push_back(fmt::format("{} allowed by the list", result.allowed));
  if (result.by_chance > 0)
    parts.push_back(fmt::format("{} left out as one-off or up to timing", result.by_chance));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_command(const CommandResult& command) {
  if (!command.status) return "the command was left running";
  return fmt::format("the command ended with status {}", *command.status);
}

std::vector<std::string> describe_blind_spots(const CheckResult& result) {
  std::vector<std::string> lines;
  for (const BlindSpot spot : result.blind_spots()) lines.push_back(describe(spot, result.summary));
  return lines;
}

std::string describe_counts(const Site& site) {
  std::string more = describe_further_harm(site);
  if (site.count == 0) return more;
  return fmt::format("{}, {} in all{}{}", counted(site.count, "event"), format_duration(site.total),
                     site.ongoing > 0 ? ", " + describe_open_events(site, "trace") : "",
                     more.empty() ? "" : "; " + more);
}

std::string describe_offence(const Offence& offence, const Style& style) {
  std::string text = describe_example(offence.longest, "trace", style);
  const auto add_line = [&](std::string_view label, const std::string& line) {
    text += labelled_line(label, line, style);
  };
  add_line("site", style.own_code(describe_frame(offence.site.frame)));
  add_line("count", describe_counts(offence.site) + (offence.site.count > 1 ? "; this is the longest" : ""));
  if (!offence.site.advice.empty()) add_line("advice", style.warning(printable(offence.site.advice)));
  return text;
}

void write_check_text(Output& output, const CheckResult& result, const Style& style) {
  const std::vector<Offence>& offences = result.offences;
  output.write("\n");
  for (const Offence& offence : top_of(offences, kMostFailuresShown))
    output.write(describe_offence(offence, style) + '\n');
  if (offences.size() > kMostFailuresShown) {
    output.write(fmt::format("... and {}; --junit lists them all\n\n",
                             counted(offences.size() - kMostFailuresShown, "smaller site")));
  }
  output.write(printable(describe_summary(result.summary)) + '\n');
  for (const std::string& pattern : result.unused_patterns)
    output.write(style.faint("Nothing matched this line of the allow list: " + printable(pattern)) + '\n');
  for (const std::string& line : describe_blind_spots(result))
    output.write(style.warning("Not seen: " + line + ".") + '\n');
  output.write(describe_verdict(result, style) + '\n');
  output.flush();
}

}  // namespace pintrace
