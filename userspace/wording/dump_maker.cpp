#include "wording/dump_maker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "diagnosis/load/usage.hpp"
#include "runtimes/catalog/catalog.hpp"
#include "wording/lists.hpp"
#include "wording/phrases.hpp"
#include "wording/telling.hpp"

namespace pintrace {
namespace {

std::string tell_all_clear(const Dump& dump, const ProcessFacts& facts) {
  const Diagnosis& found = dump.diagnosis;
  const bool is_loop = descriptor_of(found.scheduler).is_loop;
  const std::uint32_t loops =
      facts.schedulers.carriers -
      std::min(facts.schedulers.carriers, facts.schedulers.carriers_of(found.scheduler));
  const std::string checked = fmt::format(
      "{}blocked calls and page faults of {} or more, runs of {} or more, pauses, CPU time, {}{}and what {} "
      "wait{} for",
      is_loop ? "" : "pins, ", format_setting(facts.evidence->threshold),
      format_setting(facts.evidence->busy_threshold),
      !is_loop && loops > 0 ? counted(loops, "event loop") + ", " : "",
      facts.demand.empty() ? "" : fmt::format("the clients of {}, ", counted(facts.demand.size(), "port")),
      count_threads(found, dump.threads), dump.threads == 1 ? "s" : "");
  if (found.carriers == 0) {
    return fmt::format("{}; checked {}.",
                       is_loop ? "Not stuck, and no event loop runs in this process"
                               : "Not stuck, and not pinning: no scheduler has started",
                       checked);
  }
  return fmt::format("{}: {} of {} held, and nothing is stuck; checked {}.",
                     found.held > 0 ? "Not stalled"
                     : is_loop      ? "Not blocked"
                                    : "Not pinning",
                     found.held, counted(found.carriers, carrier_noun(found.scheduler)), checked);
}

void count_carriers(const Listing& listing, const Finding* worst, Dump& dump) {
  const SchedulerSurvey& survey = listing.facts().schedulers;
  const Schedulers* shown = worst != nullptr ? worst->schedulers : nullptr;
  if (shown == nullptr && !survey.by_state.empty()) shown = &survey.by_state.front();
  Diagnosis& diagnosis = dump.diagnosis;
  diagnosis.scheduler = shown != nullptr ? shown->kind : descriptor_of(diagnosis.runtime).usual_scheduler();
  if (shown == nullptr) {
    if (dump.not_checked.empty()) dump.runnable = 0;
    return;
  }
  const bool is_loop = descriptor_of(shown->kind).is_loop;
  diagnosis.carriers = is_loop ? survey.carriers_of(shown->kind) : shown->carriers;
  diagnosis.held = shown->held;
  dump.runnable = shown->runnable_in(listing.snapshot());
  if (is_loop) return;
  if (shown->state == Verdict::saturated)
    dump.switches_per_second = static_cast<std::uint64_t>(shown->switches_per_second);
  // An event's own figures are the most that it has met with, and a dump is of one moment.
  for (Event& pin : dump.pins) {
    if (!pin.pressure || survey.by_state.size() > 1 || shown->pools.size() > 1) continue;
    pin.pressure = {shown->carriers, shown->held, dump.runnable,
                    shown->held < shown->carriers ? Nanos() : std::min(pin.pressure->all_held, pin.duration),
                    pin.pressure->all_held_before};
  }
}

}  // namespace

std::string tell(const Unread& /*unread*/, Telling& telling) {
  const Gaps& gaps = telling.facts.gaps;
  for (const std::string& gap : gaps) telling.view.because.push_back(fmt::format("Not checked: {}.", gap));
  return fmt::format("{} leaves out {}{}{}.",
                     telling.is_worst ? "No problem was found, but this is no all-clear: it"
                                      : "There may be more: this dump",
                     gaps.front(), gaps.size() > 1 ? fmt::format(", and {} more", gaps.size() - 1) : "",
                     telling.finding.line.frame ? "; so far nothing has moved at " + telling.line() : "");
}

Dump make_dump(std::shared_ptr<const Evidence> evidence) {
  Study study(*evidence);
  return make_dump(std::move(evidence), study);
}

Dump make_dump(std::shared_ptr<const Evidence> evidence, Study& study) {
  const Judgement judgement = diagnose(study);
  const Finding* worst = judgement.findings.empty() ? nullptr : &judgement.findings.front();
  const Listing listing{judgement, worst != nullptr ? *worst->scene : study.scene(),
                        worst != nullptr ? worst->process : 0};
  const ProcessFacts& facts = listing.facts();
  const ProcessEvidence& process = *facts.evidence;

  Dump dump;
  dump.diagnosis = {.time = process.time,
                    .pid = process.pid,
                    .process_name = process.name,
                    .runtime = process.runtime,
                    .verdict = judgement.verdict(),
                    .sentence = {},
                    .follows_stall = process.follows_stall};
  dump.namespace_pid = process.namespace_pid;
  dump.build = listing.snapshot().build;
  dump.threads = listing.snapshot().actors.size();
  dump.watched = process.watched();
  dump.carrier_time = split_time(facts.usage, facts.schedulers.carriers);
  dump.ports = list_ports(listing);
  dump.limits = listing.snapshot().limits;
  dump.pins = facts.holds;
  dump.recent = facts.recent;
  dump.not_checked = facts.gaps;
  count_carriers(listing, worst, dump);
  dump.groups = list_groups(listing, list_waits(listing, dump));
  for (const Finding& finding : judgement.findings)
    dump.findings.push_back(view_of(finding, judgement.facts, &finding == worst));
  for (std::uint32_t index = 0; index < judgement.facts.size(); ++index) {
    const ProcessEvidence& one = *judgement.facts[index].evidence;
    dump.processes.push_back({one.pid, one.name, one.runtime, judgement.verdict_of(index)});
  }
  dump.diagnosis.sentence = worst != nullptr ? dump.worst().sentence : tell_all_clear(dump, facts);
  dump.evidence = std::move(evidence);
  return dump;
}

}  // namespace pintrace
