// Tasks or timers wait for an executor, none of whose workers moves.
#include <algorithm>
#include <map>

#include "diagnosis/findings/stillness.hpp"

namespace pintrace {
namespace {

bool has_work(const WorkQueue& queue) { return queue.backlog > 0 || queue.overdue; }

// How many workers each has, for those that have had work throughout and have completed none.
std::map<std::uint32_t, std::size_t> find_stalled_queues(const ProcessEvidence& evidence) {
  std::map<std::uint32_t, std::size_t> workers;
  if (evidence.snapshots.empty()) return workers;
  const Snapshot &first = evidence.snapshots.front(), &last = evidence.snapshots.back();
  for (const auto& [key, queue] : first.work_queues) {
    const auto later = last.work_queues.find(key);
    if (has_work(queue) && later != last.work_queues.end() && has_work(later->second) &&
        later->second.completed == queue.completed && later->second.backlog >= queue.backlog)
      workers[key] = static_cast<std::size_t>(std::ranges::count(first.actors, key, &Actor::work_queue));
  }
  return workers;
}

}  // namespace

std::vector<Finding> find_queued_work(const Case& of, const Stillness& stillness) {
  const Scene& scene = of.study.scene();
  std::vector<Finding> findings;
  for (const auto& [key, workers] : find_stalled_queues(of.evidence())) {
    std::optional<StillGroup> largest;
    std::size_t still = 0;
    Nanos least = Nanos::max();
    for (const StillGroup& group : stillness.groups()) {
      for (const Node member : group.members) {
        if (scene.actor(member).work_queue != key) continue;
        ++still;
        least = std::min({least, stillness.age_of(member), group.still_for});
        if (!largest) largest = group;
      }
    }
    if (!largest || still < workers) continue;
    largest->still_for = least;
    findings.push_back(stillness.finding_on(
        *largest, Verdict::stuck,
        {.owed = Jam::Owed::queued_work, .queue = &of.evidence().snapshots.back().work_queues.at(key)}));
  }
  return findings;
}

}  // namespace pintrace
