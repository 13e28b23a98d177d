// A signal, the freezer or the runtime itself keeps the threads from running.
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
    return std::pair(!cluster.purpose.idle || (depth && stack.frames[*depth].origin != FrameOrigin::runtime),
                     cluster.members.size());
  });
  return largest != sorted.clusters().end() ? std::optional(Node{process, largest->members.front()})
                                            : std::nullopt;
}

}  // namespace

std::uint64_t count_held_by_runtime(std::span<const Clustering> series) {
  std::uint64_t fewest = UINT64_MAX;
  for (const Clustering& sorted : series) {
    std::uint64_t held = 0, running = 0;
    for (const Cluster& cluster : sorted.clusters()) {
      if (cluster.purpose.kind == WaitKind::runtime && !cluster.purpose.idle) held += cluster.members.size();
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
  if (!is_paused(usage) && paused.held_back == 0) return {};
  Finding finding = of.begin_finding(Verdict::paused);
  using By = Paused::By;
  paused.by = usage.stop == Stop::signal            ? By::signal
              : usage.stop == Stop::freezer         ? By::freezer
              : !is_paused(usage)                   ? By::runtime
              : 2 * usage.collecting > usage.paused ? By::collector
                                                    : By::safepoints;
  if (usage.stop == Stop::none) paused.largest_group = find_largest_group(*finding.scene, of.process);
  if (paused.by == By::collector) finding.advice = Advice::full_heap;
  finding.detail = paused;
  return {std::move(finding)};
}

}  // namespace pintrace
