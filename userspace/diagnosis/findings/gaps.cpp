// What could not be read. It makes the verdict `unknown`, unless there is a worse one.
#include <fmt/format.h>
#include <algorithm>

#include "base/top_of.hpp"
#include "diagnosis/findings/case.hpp"

namespace pintrace {
namespace {

bool is_wait_unknown(const Clustering& sorted, std::uint32_t index) {
  const Actor& actor = sorted.snapshot().actors[index];
  return actor.kind == WaitKind::unknown ||
         (actor.kind == WaitKind::socket && !actor.is_task &&
          sorted.snapshot().descriptor_of(actor) == nullptr && !sorted.cluster_of(index).purpose.is_idle());
}

// Any thread may be caught as it goes from one wait to the next, but not in every snapshot.
bool has_unknown_wait(std::span<const Clustering> series) {
  const std::vector<Actor>& actors = series.front().snapshot().actors;
  for (std::uint32_t index = 0; index < actors.size(); ++index) {
    const auto is_unknown_in = [&](const Clustering& sorted) {
      const auto found = sorted.find(actors[index].key, index);
      return found ? is_wait_unknown(sorted, *found)
                   : !sorted.snapshot().is_whole() &&
                         !std::ranges::binary_search(sorted.snapshot().sample, actors[index].key);
    };
    if (std::ranges::all_of(series, is_unknown_in)) return true;
  }
  return false;
}

}  // namespace

Gaps find_gaps(const Case& of) {
  const ProcessEvidence& evidence = of.evidence();
  const std::span<const Clustering> series = of.study.series(of.process);
  Gaps gaps = series.front().snapshot().gaps;
  for (const std::string& gap : evidence.gaps) note_gap(gaps, gap);
  if (evidence.snapshots.empty() && gaps.empty()) gaps.emplace_back("any thread");
  if (evidence.snapshots.size() == 1 && of.study.scene().graph().find_deadlocks().empty())
    gaps.emplace_back("whether threads move, since they could be read only once");
  if (const auto& workers = evidence.workers; !workers.empty()) {
    constexpr std::size_t kMostNamed = 8;
    gaps.push_back(fmt::format(
        "its worker processes, which need dumps of their own: {}{}",
        fmt::join(top_of(workers, kMostNamed), ", "),
        workers.size() > kMostNamed ? fmt::format(" and {} more", workers.size() - kMostNamed) : ""));
  }
  if (has_unknown_wait(series)) gaps.emplace_back("what some threads wait for, which could not be read");
  if (!evidence.snapshots.empty() && of.facts().schedulers.by_state.empty() &&
      !evidence.held_carriers.empty())
    gaps.emplace_back("the scheduler of the held carriers");
  return gaps;
}

}  // namespace pintrace
