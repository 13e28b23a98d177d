#include "formats/text/dump_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "analysis/events/sites.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "base/time_of_day.hpp"
#include "base/top_of.hpp"
#include "formats/text/event_text.hpp"
#include "formats/text/group_text.hpp"
#include "formats/text/text_stack.hpp"
#include "runtimes/catalog/catalog.hpp"
#include "wording/phrases.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostNamed = 3;

template <class Items, class Describe>
std::string name_some(const Items& items, Describe describe) {
  std::string text;
  for (const auto& item : top_of(items, kMostNamed))
    text.append(text.empty() ? "" : ", ").append(describe(item));
  return items.size() > kMostNamed ? fmt::format("{} and {} more", text, items.size() - kMostNamed) : text;
}

bool are_alike(const Event& left, const Event& right) {
  const auto awaited = [](const Event& pin) {
    return pin.operation == Operation::monitor_wait ? 0
           : pin.monitor                            ? pin.monitor->address
           : pin.lock                               ? pin.lock->address
                                                    : 0;
  };
  const auto object = [](const Event& pin) { return pin.waits_on ? pin.waits_on->name : ""; };
  return left.reason == right.reason && *left.stack == *right.stack && awaited(left) == awaited(right) &&
         object(left) == object(right);
}

std::string describe_pins(const Dump& dump, const Style& style, bool all) {
  constexpr std::size_t kMostShown = 2;
  const Verdict verdict = dump.diagnosis.verdict;
  const bool is_about_holds = verdict == Verdict::starved || verdict == Verdict::deadlocked ||
                              verdict <= Verdict::held || verdict == Verdict::unknown;
  // The groups have the victims.
  const auto matters = [&](const Event* pin) {
    return all ||
           (is_about_holds ? !pin->culprit || pin->in_lock_cycle : blamed_frame(*pin) == dump.worst().blame);
  };
  std::string text;
  std::vector<const Event*> rest;
  rest.reserve(dump.pins.size());
  for (const Event& pin : dump.pins) rest.push_back(&pin);
  std::ranges::stable_sort(rest, std::greater<>(), &Event::duration);
  std::ranges::stable_partition(rest,
                                [&](const Event* pin) { return blamed_frame(*pin) == dump.worst().blame; });
  std::ranges::stable_partition(rest, matters);
  for (std::size_t count = 0; !rest.empty() && matters(rest.front()) && (all || count < kMostShown);
       ++count) {
    const Event& shown = *rest.front();
    const auto others = std::stable_partition(rest.begin(), rest.end(),
                                              [&](const Event* pin) { return are_alike(shown, *pin); });
    text += describe_event(shown, style, "");
    if (const std::vector alike(rest.begin() + 1, others); !alike.empty()) {
      text += labelled_line("also",
                            name_some(alike,
                                      [](const Event* pin) {
                                        if (pin->thread.name == pin->os_thread.name)
                                          return describe_os_thread(pin->os_thread);
                                        return describe_thread(pin->thread) + " on " +
                                               describe_os_thread(pin->os_thread);
                                      }),
                            style);
    }
    text += '\n';
    rest.erase(rest.begin(), others);
  }
  if (!rest.empty() && !text.empty())
    text += fmt::format(
        "... and {}; dump --all shows them\n\n",
        counted(rest.size(),
                fmt::format("more held {}", descriptor_of(dump.diagnosis.scheduler).nouns().brief)));
  return text;
}

std::string describe_free_carriers(const Dump& dump, const Style& style) {
  std::string text;
  for (const FreeCarrier& free : dump.free_carriers) {
    text += labelled_line(
        free.thread ? "working" : "idle",
        describe_os_thread(free.os_thread) + (free.thread ? ", on " + describe_thread(*free.thread) : ""),
        style);
  }
  return text.empty() ? text : text + '\n';
}

std::string describe_carrier_time(const CarrierTime& time, std::string_view whose) {
  const auto parts = std::to_array<std::pair<Nanos, std::string_view>>({{time.pinned, "pinned"},
                                                                        {time.blocked, "blocked"},
                                                                        {time.cpu, "on a CPU"},
                                                                        {time.runqueue, "waiting for a CPU"},
                                                                        {time.paused, "paused"},
                                                                        {time.idle, "idle"}});
  double total = 0;
  for (const auto& [part, name] : parts) total += static_cast<double>(part.count());
  std::vector<std::string> shares;
  for (const auto& [part, name] : parts) {
    if (const double percent = 100 * static_cast<double>(part.count()) / total; total > 0 && percent > 0.5)
      shares.push_back(fmt::format("{:.0f}% {}", percent, name));
  }
  return shares.empty() ? "" : fmt::format("\nThe {} time: {}", whose, fmt::join(shares, ", "));
}

// The worst site of the last moments, unless one of the open holds shows it.
std::string describe_recent(const Dump& dump, const Style& style) {
  if (dump.recent.empty() || !dump.worst().blame) return {};
  const auto& [example, percent] = dump.recent.front();
  if (blamed_frame(example) != dump.worst().blame ||
      std::ranges::count(dump.pins, site_hash(example), site_hash) != 0)
    return {};
  return describe_event(example, style,
                        fmt::format("  [just ended; such holds take {}% of the {} time]", percent,
                                    carriers_possessive(example.scheduler, dump.diagnosis.carriers))) +
         '\n';
}

std::string describe_demand(const Dump& dump, const Style& style) {
  std::string text;
  for (const PortView& port : top_of(dump.ports, kMostNamed)) {
    if (port.waiting == 0) break;
    text += '\n' + style.warning(printable(
                       fmt::format("{}; {}", phrase_for_clients(port),
                                   port.answers_others ? "others get answers" : "no other gets an answer")));
  }
  if (text.empty() && !dump.ports.empty() && dump.diagnosis.verdict < Verdict::unknown)
    text = "\nNo client is seen to wait on " +
           printable(name_some(dump.ports, [](const PortView& port) { return port.address; }));
  for (const Limit& limit : dump.limits)
    text += '\n' + style.warning(printable("It has reached " + phrase_for(limit)));
  return text;
}

std::string describe_heading(const Dump& dump, const Style& style) {
  const Diagnosis& diagnosis = dump.diagnosis;
  const bool known = knows_carriers(diagnosis);
  const std::string_view noun = carrier_noun(diagnosis.scheduler);
  std::string text = style.strong(
      fmt::format("{} at {}: {}", describe_process(diagnosis.pid, dump.namespace_pid, diagnosis.process_name),
                  local_clock_time(diagnosis.time),
                  known && diagnosis.carriers == 0 ? fmt::format("no {}s", noun)
                  : known ? fmt::format("{} of {} held", diagnosis.held, counted(diagnosis.carriers, noun))
                          : fmt::format("{}s unknown", noun)));
  if (dump.threads > 0) {
    const std::string threads = count_threads(diagnosis, dump.threads);
    if (diagnosis.carriers == 0 || !dump.runnable) {
      text += ", " + threads;
    } else {
      // A library need not list the threads that it has queued.
      text += *dump.runnable > dump.threads ? fmt::format(", {} runnable", counted(*dump.runnable, "thread"))
                                            : fmt::format(", {} of {} runnable", *dump.runnable, threads);
    }
  }
  text += describe_demand(dump, style);
  if (dump.build) text += '\n' + style.faint(describe_build(*dump.build));
  if (dump.carrier_time)
    text += describe_carrier_time(*dump.carrier_time,
                                  carriers_possessive(diagnosis.scheduler, diagnosis.carriers));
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

std::vector<std::string> describe_chain(const std::vector<Step>& chain) {
  std::vector<std::string> lines;
  lines.reserve(chain.size());
  for (const Step& step : chain) {
    lines.push_back(
        printable(fmt::format("{}. {}{}", lines.size() + 1,
                              step.frame ? fmt::format("In {}, ", phrase_for(*step.frame)) : "", step.text)));
  }
  return lines;
}

std::vector<FindingView> further_findings(const std::vector<FindingView>& findings) {
  std::vector<FindingView> further;
  std::ranges::copy_if(findings | std::views::drop(1), std::back_inserter(further),
                       [&](const FindingView& finding) {
                         return finding.verdict != Verdict::unknown || finding.pid != findings.front().pid;
                       });
  return further;
}

std::string describe_further_finding(const FindingView& finding, std::uint32_t pid) {
  return fmt::format("Also {}{}: {}", name_of(finding.verdict),
                     finding.pid != pid ? fmt::format(", in pid {}", finding.pid) : "",
                     printable(finding.sentence));
}

std::string describe_dump(const Dump& dump, const Style& style, DumpParts parts) {
  const Diagnosis& diagnosis = dump.diagnosis;
  std::string text = describe_heading(dump, style);
  const bool all = parts == DumpParts::all;
  if (parts != DumpParts::without_pins)
    text += describe_recent(dump, style) + describe_pins(dump, style, all);
  if (all) text += describe_free_carriers(dump, style);
  text += describe_groups(dump, style, parts);
  if (!dump.worst().chain.empty())
    text += fmt::format("{}\n  {}\n\n", style.strong("Chain"),
                        fmt::join(describe_chain(dump.worst().chain), "\n  "));
  for (const std::string& part : dump.not_checked)
    text += style.warning("Not checked: " + printable(part) + ".") + '\n';
  if (!dump.worst().advice.empty())
    text += style.warning("Advice: " + printable(dump.worst().advice)) + "\n\n";
  const std::string verdict = fmt::format("Verdict: {}", name_of(diagnosis.verdict));
  text += is_problem(diagnosis.verdict)     ? style.alarm(verdict)
          : is_undecided(diagnosis.verdict) ? style.warning(verdict)
                                            : style.strong(verdict);
  text += '\n' + printable(diagnosis.sentence) + '\n';
  for (const FindingView& finding : further_findings(dump.findings)) {
    text += '\n' + describe_further_finding(finding, diagnosis.pid) + '\n';
    for (const std::string& step : describe_chain(finding.chain)) text += fmt::format("  {}\n", step);
    if (!finding.advice.empty()) text += style.warning("  Advice: " + printable(finding.advice)) + '\n';
  }
  return text;
}

}  // namespace pintrace
