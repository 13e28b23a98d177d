#include "diagnosis/waits/motion.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/time.hpp"
#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace {
namespace {

enum class Change : std::uint8_t {
  none,
  left_late,  // over a long watch, all who wait with a timeout leave
  left,
  progress
};

// A sample need not have the holder.
bool knows_holder(const Snapshot& snapshot, const Resource* resource) {
  return resource != nullptr && (snapshot.is_whole() || resource->free || resource->holder.actor != 0);
}

// Compares two sightings of an actor at one site.
bool has_got_on(const Snapshot& before, const Actor& then, const Snapshot& after, const Actor& now) {
  const Resource *held_then = before.resource_of(then), *held_now = after.resource_of(now);
  if (knows_holder(before, held_then) && knows_holder(after, held_now) &&
      held_then->holder != held_now->holder)
    return true;
  if (held_then != nullptr && held_now != nullptr && before.is_whole() && after.is_whole() &&
      held_then->borrowers && held_now->borrowers && held_then->borrowers != held_now->borrowers &&
      held_then->lent == held_now->lent)
    return true;
  const Descriptor *file_then = before.descriptor_of(then), *file_now = after.descriptor_of(now);
  if (file_then != nullptr && file_now != nullptr &&
      (then.fd != now.fd || file_then->traffic != file_now->traffic))
    return true;
  return !then.timed && (then.kind != now.kind || then.stamp != now.stamp) &&
         then.kind != WaitKind::unknown && now.kind != WaitKind::unknown;
}

Change change_of(const Clustering& first, std::uint32_t index, std::span<const Clustering* const> later) {
  const Snapshot* before = &first.snapshot();
  const Actor* then = &before->actors[index];
  const Actor& start = *then;
  const Cluster& cluster = first.cluster_of(index);
  const bool heeds_addresses = !(then->timed && cluster.purpose.waits_again);
  int changes_needed = before->objects_drift ? 2 : 1;
  std::size_t doubtful_changes = 0;
  for (const Clustering* next : later) {
    const Snapshot& after = next->snapshot();
    const auto found = next->find(then->key, index);
    if (!found && !after.is_whole() && !std::ranges::binary_search(after.sample, then->key)) continue;
    // One that leaves before its time is up has got what it waited for.
    const Nanos elapsed = after.time - first.snapshot().time;
    const bool is_early = start.age > Nanos() && start.age + elapsed + threshold::kClockSlack < start.timeout;
    const Change left = is_early ? Change::progress
                        : next == later.front() || elapsed <= threshold::kTimeToJudgeSpell
                            ? Change::left
                            : Change::left_late;
    if (!found) return left;
    const Actor& now = after.actors[*found];
    const Cluster& there = next->cluster_of(*found);
    // One that polls is caught running now and then, on its way to a carrier, or held up between two sleeps.
    const bool has_mounted = then->activity == Activity::unmounted && now.activity == Activity::mounted;
    const bool is_awake = now.kind == WaitKind::running ||
                          (cluster.purpose.waits_again && (now.kind == WaitKind::carrier || has_mounted));
    if (now.kind == WaitKind::unknown || ((then->timed || then->kind == WaitKind::sleep) && is_awake))
      continue;
    if (there.site != cluster.site || now.id != then->id)
      return is_past(next->stack_of(there), first.stack_of(cluster)) ? Change::progress : left;
    if (has_got_on(*before, *then, after, now)) return Change::progress;
    if (now.kind != then->kind) continue;
    if (heeds_addresses && (now.resource != then->resource || now.mark != then->mark)) {
      const bool is_comparable = after.epoch && after.epoch == before->epoch;
      if (is_comparable && --changes_needed == 0) return Change::progress;
      doubtful_changes += is_comparable ? 0 : 1;
    }
    before = &after;
    then = &now;
  }
  // A collector that runs between all snapshots soon leaves old objects where they are.
  return later.size() > 2 && doubtful_changes == later.size() ? Change::left : Change::none;
}

class MotionFinder {
 public:
  explicit MotionFinder(std::span<const Clustering> series)
      : first_(series.front()),
        have_carriers_switched_(!std::ranges::equal(first_.snapshot().loads, series.back().snapshot().loads,
                                                    {}, &Load::switches, &Load::switches)) {
    for (const Clustering& next : series.subspan(1)) {
      later_.push_back(&next);
      if (next.snapshot().is_whole()) later_whole_.push_back(&next);
      sampled_.insert(next.snapshot().sample.begin(), next.snapshot().sample.end());
    }
    for (const Cluster& cluster : (later_whole_.empty() ? first_ : *later_whole_.back()).clusters())
      last_sites_.insert(cluster.site);
    motion_.has_moved.resize(first_.snapshot().actors.size());
  }

  Motion find() && {
    for (const Cluster& cluster : first_.clusters()) motion_.clusters.push_back(progress_of(cluster));
    // Which of the waiters for one thing gets it is chance, so a line moves as a whole.
    for (std::size_t number = 0; number < motion_.clusters.size(); ++number) {
      if (!is_line(first_.clusters()[number])) continue;
      const Turnover& line = lines_[first_.clusters()[number].resource];
      motion_.clusters[number].moving = line.moves();
      motion_.clusters[number].is_compared = line.seen > 0;
    }
    return std::move(motion_);
  }

 private:
  struct Turnover {
    double seen = 0, left = 0;
    bool gets_on = false;

    [[nodiscard]] bool moves() const { return gets_on || left > threshold::kHighTurnover * seen; }
  };

  static bool is_line(const Cluster& cluster) {
    return cluster.resource != 0 && is_taken_in_turns(cluster.purpose.kind);
  }

  ClusterMotion progress_of(const Cluster& cluster) {
    const Snapshot& snapshot = first_.snapshot();
    Turnover own{.gets_on = cluster.purpose.kind == WaitKind::carrier && have_carriers_switched_};
    Turnover& turnover = is_line(cluster) ? lines_[cluster.resource] : own;
    bool has_its_answer = false, has_stayer = false;
    for (const std::uint32_t index : cluster.members) {
      const Actor& actor = snapshot.actors[index];
      const Descriptor* descriptor = snapshot.descriptor_of(actor);
      has_its_answer |= descriptor != nullptr && descriptor->has_unread && !actor.sends;
      const auto& later = !sampled_.empty() && sampled_.contains(actor.key) ? later_ : later_whole_;
      if (later.empty()) continue;
      ++turnover.seen;
      const Change change = change_of(first_, index, later);
      has_stayer |= change == Change::none;
      if (change == Change::none) continue;
      motion_.has_moved[index] = true;
      turnover.left += change != Change::left_late ? 1 : 0;
      turnover.gets_on |=
          change == Change::progress || !actor.timed || !is_taken_in_turns(cluster.purpose.kind);
    }
    // One whose answer has come waits only for a poller to get a carrier or a CPU, and wake it.
    return {own.seen > 0, own.moves(), has_its_answer, cluster.purpose.is_idle(),
            later_whole_.empty() || has_stayer || last_sites_.contains(cluster.site)};
  }

  const Clustering& first_;
  bool have_carriers_switched_;
  std::vector<const Clustering*> later_, later_whole_;
  std::unordered_set<ActorKey> sampled_;
  std::unordered_set<std::uint64_t> last_sites_;
  std::unordered_map<std::uint64_t, Turnover> lines_;  // by resource
  Motion motion_;
};

}  // namespace

Motion find_motion(std::span<const Clustering> series) { return MotionFinder(series).find(); }

}  // namespace pintrace
