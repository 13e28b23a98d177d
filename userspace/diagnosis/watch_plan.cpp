#include "diagnosis/watch_plan.hpp"

#include <algorithm>
#include <set>

#include "base/top_of.hpp"
#include "diagnosis/findings/lines.hpp"
#include "diagnosis/load/usage.hpp"
#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace {
namespace {

bool has_finding(const std::vector<Finding>& findings, std::uint32_t process, Verdict verdict) {
  return std::ranges::any_of(findings, [&](const Finding& finding) {
    return finding.process == process && finding.verdict == verdict;
  });
}

bool are_all_carriers_held(const ProcessFacts& facts) {
  return std::ranges::any_of(facts.schedulers.by_state,
                             [](const Schedulers& some) { return some.held >= some.carriers; });
}

// A collector that is in trouble works between its pauses too.
bool may_be_paused(const Usage& usage, std::span<const Clustering> series) {
  return (has_busy_runtime(usage) && (usage.paused > Nanos() || is_mostly_runtime(usage))) ||
         per_second(usage.paused, usage) > threshold::kOftenPaused || count_held_by_runtime(series) > 0;
}

bool has_pollers(const Clustering& sorted) {
  return std::ranges::any_of(
      sorted.clusters(), [](const Cluster& cluster) { return cluster.purpose.use == Purpose::Use::polls; });
}

}  // namespace

Nanos time_needed(const Study& study, const Judgement& judgement, std::uint32_t process) {
  const ProcessFacts& facts = judgement.facts[process];
  const Usage& usage = facts.evidence->usage;
  const std::span<const Clustering> series = study.series(process);
  if (usage.stop != Stop::none) return {};
  // A young wait is watched until it moves or is old enough. A problem that is settled needs no lesser one.
  if (has_finding(judgement.suspicions, process, Verdict::stuck) ||
      (has_finding(judgement.suspicions, process, Verdict::waiting) &&
       !is_problem(judgement.verdict_of(process))))
    return facts.evidence->is_brief
               ? std::max<Nanos>(facts.evidence->stuck_after, threshold::kTimeToJudgeSpell)
               : threshold::kTimeToJudgeSpell;
  if (has_finding(judgement.findings, process, Verdict::deadlocked)) return {};
  if (may_be_paused(usage, series)) return threshold::kTimeToJudgeSpell;
  if (are_all_carriers_held(facts)) return threshold::kTimeToJudgeLoad;
  if (has_finding(judgement.findings, process, Verdict::stuck)) return {};
  // A queue that is still there may yet turn out to move. Others on the machine come and go.
  const bool has_unexplained_queue = !has_finding(judgement.findings, process, Verdict::contended) &&
                                     has_queue(series.front()) && has_queue(series.back());
  if (has_unexplained_queue || (is_throttled(usage) && !usage.quota)) return threshold::kTimeToJudgeSpell;
  const bool has_load = facts.schedulers.has_queue || wants_cpu(usage) || usage.quota ||
                        has_finding(judgement.findings, process, Verdict::held) ||
                        std::ranges::any_of(series, has_queue);
  return has_load ? threshold::kTimeToJudgeLoad : Nanos();
}

bool is_proven(const Judgement& judgement, std::uint32_t process) {
  const ProcessFacts& facts = judgement.facts[process];
  return !has_finding(judgement.findings, process, Verdict::stuck) &&
         (has_finding(judgement.findings, process, Verdict::deadlocked) || are_all_carriers_held(facts) ||
          is_paused(facts.usage));
}

bool has_missed_pollers(std::span<const Clustering> series) {
  return series.back().snapshot().actors.size() <= kMostActorsToReadOften &&
         series.back().snapshot().is_whole() && !has_pollers(series.front()) && has_pollers(series.back());
}

bool has_missed_yielders(const Judgement& judgement, std::uint32_t process) {
  const ProcessFacts& facts = judgement.facts[process];
  const std::uint64_t switches = facts.schedulers.switches;
  return switches > 0 && facts.evidence->usage.carriers.cpu / switches < threshold::kEmptyTurn &&
         std::ranges::any_of(
             judgement.findings,
             [&](const Finding& finding) {
               const auto* saturation = std::get_if<Saturation>(&finding.detail);
               return finding.process == process && saturation != nullptr && !saturation->yielders;
             });
}

std::vector<Actor> choose_sample(const Scene& scene, std::uint32_t process) {
  constexpr std::size_t kMostOfCluster = 32;
  constexpr std::size_t kMostWaiters = kMostActorsToReadOften / 2;
  const std::vector<Cluster>& clusters = scene.clustering(process).clusters();
  const std::size_t each = std::clamp<std::size_t>(kMostWaiters / 2 / clusters.size(), 1, kMostOfCluster);
  std::set<std::uint32_t> chosen;
  for (std::size_t number = 0; number < clusters.size(); number += clusters.size() / kMostWaiters + 1) {
    // The oldest, since they are the first to get their turn, and some of the others.
    const std::vector<std::uint32_t>& members = clusters[number].members;
    for (std::size_t next = 0; next < members.size(); next += next < each ? 1 : members.size() / each + 1) {
      chosen.insert(members[next]);
      const auto blocker = scene.graph().blocker_of({process, members[next]});
      if (blocker && blocker->process == process) chosen.insert(blocker->actor);
    }
  }
  std::vector<Actor> sample;
  sample.reserve(chosen.size());
  for (const std::uint32_t index : chosen) sample.push_back(scene.actor({process, index}));
  std::ranges::sort(sample, {}, &Actor::handle);
  return sample;
}

std::vector<std::uint32_t> actors_to_name(const Scene& scene, std::uint32_t process, bool every_waiter) {
  const Snapshot& snapshot = scene.snapshot(process);
  const WaitGraph& graph = scene.graph();
  std::vector<bool> is_wanted(snapshot.actors.size());
  for (const Cluster& cluster : scene.clustering(process).clusters()) {
    for (const std::uint32_t member : top_of(cluster.members, Group::kMostNamed)) is_wanted[member] = true;
    // A chain starts at the one that has the longest, and leads to a borrower.
    if (const auto borrower = scene.borrower_for({process, cluster.members.front()}).node)
      is_wanted[borrower->actor] = true;
    is_wanted[*std::ranges::max_element(cluster.members, {}, [&](std::uint32_t member) {
      return std::tuple(!graph.can_never_go_on({process, member}), graph.steps_to_end({process, member}),
                        scene.age_of({process, member}));
    })] = true;
  }
  for (const Node blocker : graph.blockers()) {
    if (blocker.process == process) is_wanted[blocker.actor] = true;
  }
  std::vector<std::uint32_t> wanted;
  for (std::uint32_t index = 0; index < snapshot.actors.size(); ++index) {
    const Actor& actor = snapshot.actors[index];
    if (is_wanted[index] || actor.own_tid != 0 || actor.activity == Activity::mounted ||
        (every_waiter && (is_owned(actor.kind) || actor.activity == Activity::runnable)))
      wanted.push_back(index);
  }
  return wanted;
}

}  // namespace pintrace
