#include "output/text_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "base/time.hpp"
#include "output/text_stack.hpp"
#include "output/time_of_day.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostRows = 20;
constexpr int kMargin = 10;

std::string describe_thread(const ThreadName& thread) {
  return thread.name.empty() ? fmt::format("thread #{}", thread.id)
                             : fmt::format("{} #{}", printable(thread.name), thread.id);
}

std::string describe_cause(Cause cause, const Event& event) {
  switch (cause) {
    case Cause::native_frame:
      return "it is inside a native frame";
    case Cause::class_initializer:
      return event.initializing.empty() ? "it is running a class initializer"
                                        : "it is running the initializer of " + printable(event.initializing);
    case Cause::critical_section:
      return "it is in a critical section";
    case Cause::monitor_held:
      return "it holds a monitor";
    case Cause::monitor_operation:
      return "monitors never unmount here";
    case Cause::class_init_wait:
      return "a wait for a class never unmounts";
    case Cause::declared:
      return "the application declared this call a pin";
    case Cause::suspended:
      return "it was suspended while mounted";
  }
  return {};
}

std::string describe_lock(std::string_view kind, const LockName& lock, const Event& event) {
  std::string text = fmt::format("{} {} ({:#x})", kind, printable(lock.class_name), lock.address);
  if (lock.owner) text += ", held by " + describe_thread(*lock.owner);
  if (event.previous_owner && event.previous_owner != lock.owner) {
    text += ", released by " + describe_thread(*event.previous_owner);
  }
  if (event.notifier) text += ", notified by " + describe_thread(*event.notifier);
  if (event.timeout)
    text += fmt::format(", {} {}", event.timed_out.value_or(false) ? "timed out after" : "timeout",
                        format_duration(*event.timeout));
  return text;
}

std::string describe_place(const Event& event) {
  const OsThread& os = event.os_thread;
  std::string text = describe_thread(event.thread);
  if (!event.on_carrier) {
    text += fmt::format(" (OS thread {})", os.tid);
  } else if (!os.name.empty()) {
    text += fmt::format(" on {} (tid {})", printable(os.name), os.tid);
  }
  return fmt::format("{}, pid {}, at {}", text, event.pid, local_clock_time(event.time));
}

// Labels, and what follows them.
std::vector<std::pair<std::string_view, std::string>> details_of(const Event& event) {
  std::vector<std::pair<std::string_view, std::string>> details{{"thread", describe_place(event)}};
  std::vector<std::string> causes;
  std::ranges::transform(event.causes, std::back_inserter(causes),
                         [&](Cause cause) { return describe_cause(cause, event); });
  if (!causes.empty()) details.emplace_back("pinned", fmt::format("{}", fmt::join(causes, ", and ")));
  if (event.monitor) details.emplace_back("waits", describe_lock("monitor", *event.monitor, event));
  if (event.lock) details.emplace_back("waits", describe_lock("lock", *event.lock, event));
  if (event.initializer) {
    details.emplace_back("waits",
                         fmt::format("class {}, being initialized by {}", printable(event.awaited_class),
                                     describe_thread(*event.initializer)));
  }
  if (const auto& split = event.split) {
    details.emplace_back(
        "time", fmt::format("{} asleep, {} on CPU, {} in the run queue", format_duration(split->sleep),
                            format_duration(split->on_cpu), format_duration(split->runqueue)));
  }
  return details;
}

std::string_view noun_for(const std::vector<EventType>& watched) {
  return watched == std::vector{EventType::pinned} ? "pin" : "event";
}

}  // namespace

void TextWriter::write(const Event& event) {
  sites_.add(event);
  const bool repeated =
      event.provisional ? !shown_ongoing_.insert(event.id).second : shown_ongoing_.erase(event.id) != 0;

  const std::string duration = fmt::format(
      "{:>{}}", (event.duration_is_lower_bound ? ">" : "") + format_duration(event.duration), kMargin - 2);
  std::string text =
      event.ongoing || event.duration >= 1s ? style_.alarm(duration) : style_.warning(duration);
  text += "  " + style_.strong(printable(event.reason));
  if (event.ongoing) text += style_.alarm("  [still going on]");
  if (repeated && !event.ongoing) text += "  [has now ended]";
  text += '\n';

  const auto add_line = [&](std::string_view label, std::string_view line) {
    text.append(style_.faint(fmt::format("{:>{}}", label, kMargin - 2)))
        .append("  ")
        .append(line)
        .push_back('\n');
  };
  for (const auto& [label, line] : details_of(event)) add_line(label, line);
  std::string_view label = "stack";
  for (const std::string& line : describe_stack(*event.stack, event.held_monitors, style_))
    add_line(std::exchange(label, ""), line);
  output_.write(text += '\n');
}

void TextWriter::write_sites() {
  const std::vector<Site> sites = sites_.by_harm();
  if (sites.empty()) return;
  output_.write(style_.strong("Sites by total time") + '\n');
  output_.write(
      style_.faint(fmt::format("{:>8} {:>7} {:>8}  {}", "total", "count", "longest", "site and reason")) +
      '\n');
  for (const Site& site : std::span(sites).first(std::min(sites.size(), kMostRows))) {
    output_.write(
        fmt::format("{:>8} {:>7} {:>8}  {}\n{:27}{}{}\n", format_duration(site.total), site.count,
                    format_duration(site.longest), style_.own_code(describe_frame(site.frame)), "",
                    printable(site.reason),
                    site.ongoing > 0 ? style_.alarm(fmt::format("  [{} never ended]", site.ongoing)) : ""));
    if (!site.advice.empty())
      output_.write(fmt::format("{:27}{}\n", "", style_.warning(printable(site.advice))));
  }
  if (sites.size() > kMostRows)
    output_.write(fmt::format("{:27}... and {}\n", "", counted(sites.size() - kMostRows, "smaller site")));
  output_.write("\n");
}

void TextWriter::finish(const Summary& summary) {
  write_sites();
  const std::string counts = printable(describe_summary(summary));
  output_.write((summary.lost > 0 || summary.processes == 0 ? style_.alarm(counts) : counts) + '\n');
  output_.flush();
}

std::string describe_summary(const Summary& summary) {
  const std::string elapsed = format_duration(summary.elapsed);
  const std::string skipped = summary.skipped > 0 ? fmt::format(" Skipped {} that could not be traced.",
                                                                counted(summary.skipped, "program"))
                                                  : "";
  if (summary.processes == 0) {
    return fmt::format("Watched {} for {}, but saw no process that can be traced.{}", summary.target, elapsed,
                       skipped);
  }
  if (summary.watched.empty()) {
    return fmt::format("Watched {} for {}, but its runtime has none of the events asked for.", summary.target,
                       elapsed);
  }
  const std::string_view noun = noun_for(summary.watched);
  std::vector<std::string_view> kinds;
  std::ranges::transform(summary.watched, std::back_inserter(kinds),
                         [](EventType type) { return name_of(type); });
  std::string text = summary.events > 0 ? counted(summary.events, noun) : fmt::format("No {}s", noun);
  if (summary.threshold > 0ns) text += fmt::format(" of {} or more", format_setting(summary.threshold));
  if (summary.below_threshold > 0) {
    text +=
        fmt::format(", {} under {}", summary.below_threshold, format_duration(summary.below_threshold_bound));
  }
  text += summary.lost == 0 ? ", nothing lost."
                            : fmt::format(", {} LOST: raise --threshold or --buffer-size.", summary.lost);
  text += fmt::format(" Watched {} for {} ({}; {} events).", summary.target, elapsed,
                      counted(summary.processes, "process", "processes"), fmt::join(kinds, ", "));
  if (summary.classes_unloaded > 0)
    text += fmt::format(" {} unloaded.", counted(summary.classes_unloaded, "class", "classes"));
  return text + skipped;
}

}  // namespace pintrace
