#include "diagnosis/diagnose.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace pintrace {
namespace {

// Whether its chain ends in a wait that only another green thread can end.
bool may_await_a_carrier(const Finding& stuck) {
  const Node end = stuck.chain.back().node;
  const WaitKind kind = stuck.scene->cluster_of(end).purpose.kind;
  const Jam::End ending = std::get<Jam>(stuck.detail).end;
  return stuck.scene->actor(end).activity != Activity::os_thread && kind != WaitKind::socket &&
         kind != WaitKind::file && ending != Jam::End::ended_holder && ending != Jam::End::leak;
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
  const bool is_about_load = symptom.verdict <= Verdict::saturated;
  switch (cause.verdict) {
    case Verdict::paused:
      return true;
    case Verdict::deadlocked:
    case Verdict::starved:
      if (cause.schedulers == nullptr) return false;
      return symptom.schedulers == cause.schedulers || symptom.verdict == Verdict::contended ||
             (symptom.verdict == Verdict::stuck && may_await_a_carrier(symptom));
    case Verdict::throttled:
    case Verdict::saturated:
      return is_about_load && symptom.verdict != cause.verdict;
    default:
      return false;
  }
}

void keep_separate_problems(std::vector<Finding> all, Judgement& judgement) {
  std::ranges::stable_sort(all, std::greater<>(), &Finding::verdict);
  std::vector<bool> is_symptom;
  for (const Finding& finding : all) {
    is_symptom.push_back(std::any_of(std::as_const(all).data(), &finding, [&](const Finding& worse) {
      return worse.is_settled && explains(worse, finding);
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
  constexpr std::array kFinders{&find_deadlocks,  &find_pauses,     &find_held_carriers, &find_stuck_work,
                                &find_throttling, &find_saturation, &find_contention};
  const auto count = static_cast<std::uint32_t>(study.evidence().processes.size());
  Judgement judgement;
  for (std::uint32_t process = 0; process < count; ++process)
    judgement.facts.push_back(facts_of(study.evidence().processes[process], study.scene(), process));

  std::vector<Finding> all;
  for (std::uint32_t process = 0; process < count; ++process) {
    for (const auto find : kFinders)
      std::ranges::move(find({study, judgement.facts, process}), std::back_inserter(all));
  }
  keep_separate_problems(std::move(all), judgement);

  for (std::uint32_t process = 0; process < count; ++process) {
    const Case of{study, judgement.facts, process};
    Gaps& gaps = judgement.facts[process].gaps = find_gaps(of);
    if (gaps.empty() && std::ranges::count(judgement.suspicions, process, &Finding::process) != 0)
      gaps.emplace_back("whether some threads move, since they could not be watched for long enough");
    if (!gaps.empty()) judgement.findings.push_back(of.begin_finding(Verdict::unknown));
  }
  std::ranges::stable_sort(judgement.findings, std::greater<>(), &Finding::verdict);
  return judgement;
}

}  // namespace pintrace
