#include "formats/text/text_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/capped_sum.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "base/top_of.hpp"
#include "formats/text/dump_text.hpp"
#include "formats/text/event_text.hpp"
#include "formats/text/site_text.hpp"
#include "formats/text/text_stack.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostRows = 20;
constexpr std::uint64_t kShownInFull = 3;

std::string_view noun_for(const std::vector<EventType>& watched) {
  return watched == std::vector{EventType::pinned} ? "pin" : "event";
}

std::string describe_loss(const Summary& summary) {
  if (summary.lost > 0) return fmt::format("{} LOST: raise --threshold or --buffer-size", summary.lost);
  return has_gaps(summary) ? "but not everything was seen" : "nothing lost";
}

}  // namespace

// A site is shown once, when its short waits have added up to something.
void TextWriter::write_sample(const Event& sample, Shown& shown) {
  constexpr Nanos kWorthShowing = 250ms;
  const bool was_due = shown.sampled >= kWorthShowing;
  add_capped(shown.sampled, sample.weight());
  if (was_due || shown.sampled < kWorthShowing || shown.in_full > 0 || sample.culprit) return;
  const std::string remark =
      fmt::format("  [a sample; such short waits have taken about {}]", format_duration(shown.sampled));
  output_.write(describe_event(sample, style_, remark) + '\n');
}

void TextWriter::write_count(const Event& event, Shown& shown) {
  constexpr Nanos kBetweenCounts = 5s;
  if (shown.counted_at && event.end() < capped_sum(*shown.counted_at, kBetweenCounts)) return;
  const bool is_first = !std::exchange(shown.counted_at, event.end());
  output_.write(fmt::format("{:>8}  {} at {}: {}{}\n\n", format_duration(shown.time),
                            counted(shown.events, "event"),
                            style_.own_code(describe_frame(blamed_frame(event))), printable(event.reason),
                            style_.faint(is_first ? "  [from now on they are only counted]" : "  [so far]")));
}

void TextWriter::write(const Event& event) {
  sites_.add(event);
  if (shown_.size() > SiteTable::kMostSites) shown_.clear();
  Shown& shown = shown_[site_hash(event)];
  if (event.sample) return write_sample(event, shown);
  const bool was_announced =
      event.provisional ? shown_ongoing_.contains(event.id) : shown_ongoing_.erase(event.id) != 0;
  if (!event.provisional) {
    ++shown.events;
    add_capped(shown.time, event.duration);
  }
  // A hang, and an event that is far longer than those before it, are news even at a known site.
  constexpr int kFarLonger = 4;
  const bool in_full = was_announced || (event.ongoing ? shown.ongoing++ < kShownInFull
                                                       : shown.in_full < kShownInFull ||
                                                             event.duration / kFarLonger > shown.longest);
  if (!in_full) {
    if (!event.provisional) write_count(event, shown);
    return;
  }
  if (event.provisional) shown_ongoing_.insert(event.id);
  shown.in_full += event.provisional ? 0 : 1;
  shown.longest = std::max(shown.longest, event.duration);
  const std::string remark = event.ongoing   ? style_.alarm("  [still going on]")
                             : was_announced ? "  [has now ended]"
                                             : "";
  output_.write(describe_event(event, style_, remark) + '\n');
}

void TextWriter::diagnose(const Dump& dump) {
  output_.write(describe_dump(dump, style_, DumpParts::without_pins) + '\n');
}

void TextWriter::write_sites() {
  constexpr int kIndent = 36;
  std::vector<Site> sites = sites_.by_harm();
  // Any service has stray short waits.
  std::erase_if(sites,
                [](const Site& site) { return site.count == 0 && site.victims == 0 && site.time() < 20ms; });
  if (sites.empty()) return;
  output_.write(style_.strong("Sites by harm: the time with all carriers held, then the total") + '\n');
  output_.write(style_.faint(fmt::format("{:>8} {:>8} {:>7} {:>8}  {}", "all held", "total", "count",
                                         "longest", "site and reason")) +
                '\n');
  for (const Site& site : top_of(sites, kMostRows)) {
    output_.write(fmt::format("{:>8} {:>8} {:>7} {:>8}  {}\n{:{}}{}{}\n",
                              site.all_held > 0ns ? format_duration(site.all_held) : "-",
                              describe_total(site), site.count > 0 ? std::to_string(site.count) : "-",
                              site.count > 0 ? format_duration(site.longest) : "-",
                              style_.own_code(describe_frame(site.frame)), "", kIndent,
                              printable(site.reason), remark_on_open_events(site, "trace", style_)));
    if (const std::string more = describe_further_harm(site); !more.empty())
      output_.write(fmt::format("{:{}}{}\n", "", kIndent, more));
    if (!site.advice.empty())
      output_.write(fmt::format("{:{}}{}\n", "", kIndent, style_.warning(printable(site.advice))));
  }
  if (sites.size() > kMostRows)
    output_.write(
        fmt::format("{:{}}... and {}\n", "", kIndent, counted(sites.size() - kMostRows, "smaller site")));
  output_.write("\n");
}

void TextWriter::finish(const Summary& summary) {
  write_sites();
  const std::string counts = printable(describe_summary(summary));
  output_.write((has_gaps(summary) || summary.processes == 0 ? style_.alarm(counts) : counts) + '\n');
  output_.flush();
}

std::string describe_summary(const Summary& summary) {
  const std::string elapsed = format_duration(summary.elapsed);
  std::string skipped;
  if (summary.skipped > 0)
    skipped = fmt::format(" Skipped {} that could not be traced.",
                          counted(summary.skipped, "process", "processes"));
  if (summary.missed > 0)
    skipped += fmt::format(" Attached too late to {}.", counted(summary.missed, "process", "processes"));
  if (summary.processes == 0) {
    return fmt::format("Watched {} for {}, but saw no process that can be traced.{}", summary.target, elapsed,
                       skipped);
  }
  const std::string_view noun = noun_for(summary.watched);
  std::vector<std::string_view> kinds;
  std::ranges::transform(summary.watched, std::back_inserter(kinds),
                         [](EventType type) { return name_of(type); });
  std::string text = summary.events > 0 ? counted(summary.events, noun) : fmt::format("No {}s", noun);
  const Nanos least = !summary.watched.empty() && std::ranges::all_of(summary.watched, is_run)
                          ? summary.busy_threshold
                          : summary.threshold;
  if (least > 0ns) text += fmt::format(" of {} or more", format_setting(least));
  if (summary.below_threshold > 0) {
    text +=
        fmt::format(", {} under {}", summary.below_threshold, format_duration(summary.below_threshold_bound));
    if (summary.below_threshold_time)
      text += fmt::format(" ({} in all)", format_duration(*summary.below_threshold_time));
  }
  text += fmt::format(", {}.", describe_loss(summary));
  text += fmt::format(" Watched {} for {} ({}; {} events).", summary.target, elapsed,
                      counted(summary.processes, "process", "processes"), fmt::join(kinds, ", "));
  if (saw_no_thread_run(summary)) text += " No virtual or green thread was seen to run.";
  if (summary.classes_unloaded > 0)
    text += fmt::format(" {} unloaded.", counted(summary.classes_unloaded, "class", "classes"));
  if (summary.saturated > 0ns) {
    text += fmt::format(
        " For {}, threads queued for saturated carriers while nothing pinned; pintrace dump shows why.",
        format_duration(summary.saturated));
  }
  return text + skipped;
}

}  // namespace pintrace
