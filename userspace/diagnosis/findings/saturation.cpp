// The carriers compute all the time, and threads queue.
#include <algorithm>

#include "analysis/frames/blame.hpp"
#include "diagnosis/findings/chains.hpp"
#include "diagnosis/load/usage.hpp"
#include "diagnosis/thresholds/thresholds.hpp"
#include "runtimes/catalog/catalog.hpp"

namespace pintrace {
namespace {

// A runtime's own threads may yield too.
bool is_yielding(const Stack& stack, RuntimeKind runtime) {
  const std::string_view yield = descriptor_of(runtime).yield_function;
  return !yield.empty() && std::ranges::count(stack.frames, yield, &Frame::function) != 0 &&
         std::ranges::any_of(stack.frames,
                             [](const Frame& frame) { return frame.origin != FrameOrigin::runtime; });
}

// The largest cluster of yielders, if they are many of those that wait for a carrier and have run before. Two
// that keep yielding can keep all others from starting.
const Cluster* find_yielders(const Clustering& sorted, RuntimeKind runtime) {
  double yielding = 0, started = 0;
  const Cluster* largest = nullptr;
  for (const Cluster& cluster : sorted.clusters()) {
    if (cluster.purpose.kind != WaitKind::carrier || sorted.stack_of(cluster).frames.empty()) continue;
    started += static_cast<double>(cluster.members.size());
    if (!is_yielding(sorted.stack_of(cluster), runtime)) continue;
    yielding += static_cast<double>(cluster.members.size());
    if (largest == nullptr || cluster.members.size() > largest->members.size()) largest = &cluster;
  }
  return yielding > threshold::kMostlyYielding * started ? largest : nullptr;
}

// The snapshot that shows the queue best. The last has none after it to tell what moves.
std::size_t find_best_snapshot(const Case& of) {
  const std::span<const Clustering> series = of.study.series(of.process);
  const auto candidates = series.first(std::max<std::size_t>(series.size() - 1, 1));
  const auto best = std::ranges::max_element(candidates, {}, [&](const Clustering& sorted) {
    return std::tuple(sorted.snapshot().is_whole(), find_yielders(sorted, of.evidence().runtime) != nullptr,
                      std::ranges::count(sorted.snapshot().actors, Activity::runnable, &Actor::activity));
  });
  return static_cast<std::size_t>(best - candidates.begin());
}

}  // namespace

// Real work yields too, as when it hands a connection over, but it does something between two switches.
bool is_yield_storm(const Case& of) {
  const std::uint64_t switches = of.facts().schedulers.switches;
  return (switches == 0 || of.evidence().usage.carriers.cpu / switches < threshold::kEmptyTurn) &&
         std::ranges::any_of(of.study.series(of.process), [&](const Clustering& sorted) {
           return find_yielders(sorted, of.evidence().runtime) != nullptr;
         });
}

std::vector<Finding> find_saturation(const Case& of) {
  std::vector<Finding> findings;
  for (const Schedulers& some : of.facts().schedulers.by_state) {
    if (some.state != Verdict::saturated) continue;
    Finding& finding = findings.emplace_back(of.begin_finding(Verdict::saturated, find_best_snapshot(of)));
    finding.schedulers = &some;
    Saturation saturation{{}, {}, has_free_cpu(of.facts().usage)};
    const Clustering& sorted = finding.scene->clustering(of.process);
    if (const Cluster* yielders =
            is_yield_storm(of) ? find_yielders(sorted, of.evidence().runtime) : nullptr) {
      saturation.yielders = {of.process, yielders->members.front()};
      const Stack& stack = sorted.stack_of(*yielders);
      finding.line = {.frame = stack.frames[own_frame_from(stack).value()], .actor = saturation.yielders};
    } else if (!descriptor_of(some.kind).is_loop && some.held > 0) {
      saturation.holds = blame_worst_hold(finding, of);
    }
    finding.detail = saturation;
  }
  return findings;
}

}  // namespace pintrace
