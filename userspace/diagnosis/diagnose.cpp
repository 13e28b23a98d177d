#include "diagnosis/diagnose.hpp"
#include "diagnosis/findings/stillness.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace pintrace {
namespace {

// Whether its chain ends in a wait that only another green thread can end.
bool may_await_a_carrier(const Finding& stuck) {
  if (stuck.chain.empty()) return true;
  const Node end = stuck.chain.back().node;
  const WaitKind kind = stuck.scene->cluster_of(end).purpose.kind;
  const Jam::End ending = std::get<Jam>(stuck.detail).end;
  return stuck.scene->actor(end).activity != Activity::os_thread && kind != WaitKind::socket &&
         kind != WaitKind::file && ending != Jam::End::ended_holder && ending != Jam::End::leak;
}

// Whether clients wait for a result, and nothing shows who is to bring it.
bool awaits_unknown_worker(const Finding& finding) {
  const Jam* jam = std::get_if<Jam>(&finding.detail);
  return jam != nullptr && jam->owed == Jam::Owed::clients && !finding.chain.empty() &&
         finding.scene->cluster_of(finding.chain.back().node).purpose.kind == WaitKind::future &&
         finding.scene->actor(finding.chain.back().node).work_queue == 0;
}

// Whether it is about a main thread that waits for the rest of the program.
bool awaits_the_rest(const Finding& finding) {
  const Jam* jam = std::get_if<Jam>(&finding.detail);
  if (jam == nullptr || (jam->owed != Jam::Owed::only_job && jam->owed != Jam::Owed::nobody)) return false;
  const Node first = finding.chain.front().node;
  const Purpose& purpose = finding.scene->cluster_of(first).purpose;
  return finding.scene->actor(first).duty == Duty::main &&
         (purpose.is_idle() || purpose.kind == WaitKind::future);
}

// Whether one finding is only a symptom of another, which is at least as bad.
bool explains(const Finding& cause, const Finding& symptom) {
  const bool share_a_wait = std::ranges::any_of(
      symptom.involved, [&](std::uint64_t token) { return cause.involved.contains(token); });
  if (share_a_wait) return true;
  if (cause.process != symptom.process) return false;
  if (cause.line.frame && cause.line.frame == symptom.line.frame) return true;
  if (std::holds_alternative<EarlierStall>(symptom.detail)) return true;
  if (std::holds_alternative<EarlierStall>(cause.detail)) return false;
  // Clients that wait for no thread in particular wait for whatever else is wrong.
  const bool is_jam = std::holds_alternative<Jam>(symptom.detail);
  if (is_jam && (symptom.chain.empty() || std::get<Jam>(symptom.detail).is_busy) && is_problem(cause.verdict))
    return true;
  if (const Jam* jam = std::get_if<Jam>(&cause.detail);
      jam != nullptr && jam->owed == Jam::Owed::queued_work && awaits_unknown_worker(symptom))
    return true;
  if (is_problem(cause.verdict) && awaits_the_rest(symptom)) return true;
  const bool is_about_load = symptom.verdict <= Verdict::saturated;
  switch (cause.verdict) {
    case Verdict::paused:
      return true;
    case Verdict::deadlocked:
    case Verdict::starved:
      if (cause.schedulers == nullptr) return false;
      return symptom.schedulers == cause.schedulers || symptom.verdict == Verdict::contended ||
             (is_jam && may_await_a_carrier(symptom));
    case Verdict::throttled:
    case Verdict::saturated:
      return is_about_load && symptom.verdict != cause.verdict;
    default:
      return false;
  }
}

void keep_separate_problems(std::vector<Finding> all, Judgement& judgement) {
  // A chain that leads into another process tells more than the part of it that is found there.
  std::ranges::stable_sort(all, std::greater<>(), [](const Finding& finding) {
    const auto is_elsewhere = [&](const Link& link) { return link.node.process != finding.process; };
    const Jam* jam = std::get_if<Jam>(&finding.detail);
    return std::tuple(finding.is_settled, finding.verdict,
                      jam == nullptr || (!finding.chain.empty() && !jam->is_busy &&
                                         !awaits_unknown_worker(finding) && !awaits_the_rest(finding)),
                      std::ranges::count_if(finding.chain, is_elsewhere));
  });
  std::vector<bool> is_symptom;
  is_symptom.reserve(all.size());
  for (const Finding& finding : all) {
    is_symptom.push_back(std::any_of(std::as_const(all).data(), &finding, [&](const Finding& worse) {
      return worse.is_settled && worse.verdict >= finding.verdict && explains(worse, finding);
    }));
  }
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (!is_symptom[index])
      (all[index].is_settled ? judgement.findings : judgement.suspicions).push_back(std::move(all[index]));
  }
}

}  // namespace

Verdict Judgement::verdict_of(std::uint32_t process) const {
  const auto worst = std::ranges::find_if(findings, [&](const Finding& finding) {
    return finding.process == process || std::ranges::count(finding.chain, process, [](const Link& link) {
                                           return link.node.process;
                                         }) != 0;
  });
  return worst != findings.end() ? worst->verdict : Verdict::healthy;
}

Judgement diagnose(Study& study) {
  constexpr std::array kFinders{&find_deadlocks,  &find_pauses,     &find_held_carriers,
                                &find_throttling, &find_saturation, &find_contention};
  // Of two that are about the same waits, the earlier is kept.
  constexpr std::array kFindersOfStillWork{&find_waiting_clients, &find_queued_work, &find_stuck_lines,
                                           &find_unread_messages, &find_stopped_jobs};
  const auto count = static_cast<std::uint32_t>(study.evidence().processes.size());
  Judgement judgement;
  for (std::uint32_t process = 0; process < count; ++process)
    judgement.facts.push_back(facts_of(study.evidence().processes[process], study.scene(), process));

  std::vector<Finding> all;
  for (std::uint32_t process = 0; process < count; ++process) {
    const Case of{study, judgement.facts, process};
    for (const auto find : kFinders) std::ranges::move(find(of), std::back_inserter(all));
    const Stillness stillness(of);
    for (const auto find : kFindersOfStillWork)
      std::ranges::move(find(of, stillness), std::back_inserter(all));
  }
  keep_separate_problems(std::move(all), judgement);

  for (std::uint32_t process = 0; process < count; ++process) {
    const Case of{study, judgement.facts, process};
    Gaps& gaps = judgement.facts[process].gaps = find_gaps(of);
    // A trace goes on watching. A problem that is settled needs no lesser one.
    const auto suspicion = std::ranges::find(judgement.suspicions, process, &Finding::process);
    Finding unknown = of.begin_finding(Verdict::unknown);
    if (gaps.empty() && of.evidence().is_brief && !is_problem(judgement.verdict_of(process)) &&
        suspicion != judgement.suspicions.end()) {
      gaps.emplace_back("whether some waits end, since the watch was too short for that");
      unknown.line = suspicion->line;
    }
    if (!gaps.empty()) judgement.findings.push_back(std::move(unknown));
  }
  std::ranges::stable_sort(judgement.findings, std::greater<>(), &Finding::verdict);
  return judgement;
}

}  // namespace pintrace
