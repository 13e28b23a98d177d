// A signal, the freezer, a memory limit or the runtime itself keeps the threads from running.
#include <algorithm>

#include "analysis/frames/blame.hpp"
#include "diagnosis/findings/case.hpp"
#include "diagnosis/load/usage.hpp"

namespace pintrace {
namespace {

// A pile of waiting threads often fills the heap. The runtime's own idle threads do not.
std::optional<Node> find_largest_group(const Scene& scene, std::uint32_t process) {
  const Clustering& sorted = scene.clustering(process);
  const auto largest = std::ranges::max_element(sorted.clusters(), {}, [&](const Cluster& cluster) {
    const Stack& stack = sorted.stack_of(cluster);
    const auto depth = own_frame_from(stack);
    return std::pair(
        !cluster.purpose.is_idle() || (depth && stack.frames[*depth].origin != FrameOrigin::runtime),
        cluster.members.size());
  });
  return largest != sorted.clusters().end() ? std::optional(Node{process, largest->members.front()})
                                            : std::nullopt;
}

// One idle thread fills no heap.
bool is_pile(const Cluster& cluster) { return cluster.members.size() > 1 || !cluster.purpose.is_idle(); }

bool is_stopped_by_memory_limit(const ProcessEvidence& evidence) {
  const auto stalls = [](const Snapshot& snapshot) {
    return std::ranges::any_of(snapshot.limits, [](const Limit& limit) {
      return limit.kind == LimitKind::memory && limit.stalled > 0;
    });
  };
  return evidence.snapshots.size() > 1 && std::ranges::all_of(evidence.snapshots, stalls);
}

}  // namespace

std::uint64_t count_held_by_runtime(std::span<const Clustering> series) {
  std::uint64_t fewest = UINT64_MAX;
  for (const Clustering& sorted : series) {
    std::uint64_t held = 0, running = 0;
    for (const Cluster& cluster : sorted.clusters()) {
      if (cluster.purpose.kind == WaitKind::runtime && !cluster.purpose.is_idle())
        held += cluster.members.size();
      if (cluster.purpose.kind == WaitKind::running) running += cluster.members.size();
    }
    if (held < std::max<std::uint64_t>(running, 2)) return 0;
    fewest = std::min(fewest, held);
  }
  return series.size() > 1 ? fewest : 0;
}

std::vector<Finding> find_pauses(const Case& of) {
  const Usage& usage = of.facts().usage;
  Paused paused{.held_back = count_held_by_runtime(of.study.series(of.process))};
  const bool is_at_memory_limit = is_stopped_by_memory_limit(of.evidence());
  if (!is_paused(usage) && paused.held_back == 0 && !is_at_memory_limit) return {};
  Finding finding = of.begin_finding(Verdict::paused);
  using By = Paused::By;
  paused.by = usage.stop == Stop::signal            ? By::signal
              : usage.stop == Stop::freezer         ? By::freezer
              : is_at_memory_limit                  ? By::memory_limit
              : !is_paused(usage)                   ? By::runtime
              : 2 * usage.collecting > usage.paused ? By::collector
                                                    : By::safepoints;
  if (usage.stop == Stop::none) paused.largest_group = find_largest_group(*finding.scene, of.process);
  if (paused.by == By::collector) finding.advice = Advice::full_heap;
  if (const auto group = paused.by == By::collector ? paused.largest_group : std::nullopt;
      group && is_pile(finding.scene->cluster_of(*group)) && has_own_code(finding.scene->stack_of(*group))) {
    const Stack& stack = finding.scene->stack_of(*group);
    finding.line = {.frame = stack.frames[*own_frame_from(stack)], .actor = group};
  }
  finding.detail = paused;
  return {std::move(finding)};
}

}  // namespace pintrace
