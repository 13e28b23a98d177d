#include "formats/text/dump_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/sites.hpp"
#include "base/text.hpp"
#include "base/time_of_day.hpp"
#include "base/top_of.hpp"
#include "formats/text/event_text.hpp"
#include "formats/text/text_stack.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostNamed = 3;
constexpr std::size_t kMostWaitRows = 20;

template <class Items, class Describe>
std::string name_some(const Items& items, Describe describe) {
  std::string text;
  for (const auto& item : top_of(items, kMostNamed))
    text.append(text.empty() ? "" : ", ").append(describe(item));
  return items.size() > kMostNamed ? fmt::format("{} and {} more", text, items.size() - kMostNamed) : text;
}

bool are_alike(const Event& left, const Event& right) {
  const auto awaited = [](const Event& pin) {
    return pin.monitor ? pin.monitor->address : pin.lock ? pin.lock->address : 0;
  };
  const auto object = [](const Event& pin) { return pin.waits_on ? pin.waits_on->name : ""; };
  return left.reason == right.reason && *left.stack == *right.stack && awaited(left) == awaited(right) &&
         object(left) == object(right);
}

std::string describe_carriers(const Dump& dump, const Style& style) {
  std::string text;
  std::vector<const Event*> rest;
  rest.reserve(dump.pins.size());
  for (const Event& pin : dump.pins) rest.push_back(&pin);
  std::ranges::stable_sort(rest, std::greater<>(), &Event::duration);
  while (!rest.empty()) {
    const Event& shown = *rest.front();
    const auto others = std::stable_partition(rest.begin(), rest.end(),
                                              [&](const Event* pin) { return are_alike(shown, *pin); });
    text += describe_event(shown, style, "");
    if (const std::vector alike(rest.begin() + 1, others); !alike.empty()) {
      text += labelled_line("also",
                            name_some(alike,
                                      [](const Event* pin) {
                                        return describe_thread(pin->thread) + " on " +
                                               describe_os_thread(pin->os_thread);
                                      }),
                            style);
    }
    text += '\n';
    rest.erase(rest.begin(), others);
  }
  for (const FreeCarrier& free : top_of(dump.free_carriers, kMostWaitRows)) {
    text += labelled_line(
        free.thread ? "working" : "idle",
        describe_os_thread(free.os_thread) + (free.thread ? ", on " + describe_thread(*free.thread) : ""),
        style);
  }
  if (dump.free_carriers.size() > kMostWaitRows)
    text +=
        labelled_line("", fmt::format("... and {} more", dump.free_carriers.size() - kMostWaitRows), style);
  return dump.free_carriers.empty() ? text : text + '\n';
}

// The worst site of the last moments, unless one of the open holds shows it.
std::string describe_recent(const Dump& dump, const Style& style) {
  if (dump.recent.empty() || !dump.blame) return {};
  const auto& [example, share] = dump.recent.front();
  if (blamed_frame(example) != dump.blame ||
      std::ranges::count(dump.pins, site_hash(example), site_hash) != 0)
    return {};
  return describe_event(
             example, style,
             fmt::format("  [just ended; such holds take {:.0f}% of the carriers' time]", 100 * share)) +
         '\n';
}

std::string describe_resource(const Resource& resource) {
  if (resource.kind == ResourceKind::carrier) return "a carrier";
  std::string text = fmt::format("{} {}", name_of(resource.kind), printable(resource.name));
  if (resource.kind != ResourceKind::class_init) text += fmt::format(" ({:#x})", resource.address);
  if (resource.next_in_line)
    return text + ", which is free; next in line is " + describe_thread(*resource.next_in_line);
  if (!resource.holder) return text + ", whose holder is unknown";
  return text + (resource.kind == ResourceKind::class_init ? ", being initialized by " : ", held by ") +
         describe_thread(*resource.holder);
}

std::string describe_waits(const Dump& dump, const Style& style) {
  if (dump.waits.empty()) return {};
  std::string text = style.strong("Waits") + '\n';
  for (const WaitGroup& group : top_of(dump.waits, kMostWaitRows)) {
    text += fmt::format("{:>8}  {} for {}\n", group.waiters.size(),
                        group.waiters.size() == 1 ? "waits" : "wait", describe_resource(group.resource));
    text += labelled_line("",
                          style.faint(name_some(group.waiters,
                                                [](const Waiter& waiter) {
                                                  return describe_thread(waiter.thread) +
                                                         (waiter.timed ? " (with a timeout)" : "");
                                                })),
                          style);
  }
  if (dump.waits.size() > kMostWaitRows)
    text += labelled_line(
        "", fmt::format("... and {} more; -f json has them all", dump.waits.size() - kMostWaitRows), style);
  return text + '\n';
}

std::string_view describe_activity(Activity activity) {
  constexpr std::array<std::string_view, 4> kTexts{"is mounted", "is runnable, and has no carrier",
                                                   "is unmounted", "is an OS thread"};
  return kTexts.at(static_cast<std::size_t>(activity));
}

std::string describe_holders(const Dump& dump, const Style& style) {
  constexpr std::size_t kMostShown = 6;
  std::string text;
  for (const ThreadView& view : top_of(dump.holders, kMostShown)) {
    text +=
        fmt::format("{} {}\n", style.strong(describe_thread(view.thread)), describe_activity(view.activity));
    text += labelled_lines(
                "stack",
                describe_stack(*view.stack, view.held_monitors, {own_frame_from(*view.stack), {}}, style),
                style) +
            '\n';
  }
  if (dump.holders.size() > kMostShown) {
    text += fmt::format("... and {}; -f json has them all\n\n",
                        counted(dump.holders.size() - kMostShown, "more holder"));
  }
  return text;
}

std::string describe_heading(const Dump& dump, const Style& style) {
  const Diagnosis& diagnosis = dump.diagnosis;
  const bool known = knows_carriers(diagnosis);
  std::string text = style.strong(
      fmt::format("{} at {}: {}", describe_process(diagnosis.pid, dump.namespace_pid, diagnosis.process_name),
                  local_clock_time(diagnosis.time),
                  known ? fmt::format("{} of {} held", diagnosis.held, counted(diagnosis.carriers, "carrier"))
                        : "carriers unknown"));
  if (dump.threads > 0) {
    const std::string threads = counted(dump.threads, "thread");
    text += known ? fmt::format(", {} of {} runnable", dump.runnable, threads) : ", " + threads;
  }
  if (dump.build) text += '\n' + style.faint(describe_build(*dump.build));
  return text + "\n\n";
}

}  // namespace

bool knows_carriers(const Diagnosis& diagnosis) {
  return diagnosis.verdict != Verdict::unknown || diagnosis.carriers > 0;
}

std::string describe_build(const RuntimeBuild& build) {
  return printable(fmt::format(
      "JDK {}, {}, {}", build.version.empty() ? "of unknown version" : build.version,
      build.collector.empty() ? "unknown collector" : build.collector,
      build.agents.empty() ? "no agents" : fmt::format("agents: {}", fmt::join(build.agents, ", "))));
}

std::string describe_dump(const Dump& dump, const Style& style, bool with_pins) {
  const Diagnosis& diagnosis = dump.diagnosis;
  std::string text = describe_heading(dump, style);
  if (with_pins) text += describe_recent(dump, style) + describe_carriers(dump, style);
  text += describe_waits(dump, style) + describe_holders(dump, style);
  for (const std::string& part : dump.not_checked)
    text += style.warning("Not checked: " + printable(part) + ".") + '\n';
  if (!dump.advice.empty()) text += style.warning("Advice: " + printable(dump.advice)) + "\n\n";
  const std::string verdict = fmt::format("Verdict: {}", name_of(diagnosis.verdict));
  text += diagnosis.verdict >= Verdict::starved   ? style.alarm(verdict)
          : diagnosis.verdict == Verdict::unknown ? style.warning(verdict)
                                                  : style.strong(verdict);
  return text + '\n' + printable(diagnosis.sentence) + '\n';
}

}  // namespace pintrace
