#include "analysis/hangs/motion.hpp"

#include <unordered_set>

namespace pintrace {
namespace {

constexpr std::size_t kMostSharedFrames = 3;

bool is_past(const Stack& stack, const Stack& waiting) {
  std::size_t tried = 0;
  for (const Frame& frame : waiting.frames) {
    if (frame.origin != FrameOrigin::own) continue;
    const auto same = std::ranges::find(stack.frames, frame.function, &Frame::function);
    if (same != stack.frames.end()) return same->line > frame.line && frame.line > 0;
    if (++tried == kMostSharedFrames) break;
  }
  return false;
}

enum class Change : std::uint8_t { none, left, progress };

// Compares two sightings of a thread at one site.
bool has_got_on(const Look& before, const ThreadState& then, const Look& after, const ThreadState& now) {
  const ResourceState *held_then = before.resource_of(then), *held_now = after.resource_of(now);
  if (held_then != nullptr && held_now != nullptr && held_then->holder != held_now->holder) return true;
  const Descriptor *file_then = before.descriptor_of(then), *file_now = after.descriptor_of(now);
  if (file_then != nullptr && file_now != nullptr &&
      (then.fd != now.fd || file_then->traffic != file_now->traffic))
    return true;
  return !then.timed && (then.kind != now.kind || then.stamp != now.stamp) &&
         then.kind != WaitKind::unknown && now.kind != WaitKind::unknown;
}

Change change_of(std::span<const Look> looks, std::uint32_t index) {
  const Look* before = &looks.front();
  const ThreadState* then = &before->census.threads[index];
  const Cluster& cluster = before->cluster_of(index);
  const bool heeds_addresses = !(then->timed && cluster.purpose.polls);
  int changes_needed = before->census.objects_drift ? 2 : 1;
  std::size_t doubtful_changes = 0;
  for (const Look& look : looks.subspan(1)) {
    const auto found = look.find(then->key);
    if (!found) return Change::left;
    const ThreadState& now = look.census.threads[*found];
    const Cluster& there = look.cluster_of(*found);
    // One that polls is caught running now and then, on its way to a carrier, or held up between two sleeps.
    const bool has_mounted = then->activity == Activity::unmounted && now.activity == Activity::mounted;
    const bool is_awake = now.kind == WaitKind::running ||
                          (cluster.purpose.polls && (now.kind == WaitKind::carrier || has_mounted));
    if (now.kind == WaitKind::unknown || (then->timed && is_awake)) continue;
    if (there.site != cluster.site || now.id != then->id)
      return is_past(look.stack_of(there), looks.front().stack_of(cluster)) ? Change::progress : Change::left;
    if (has_got_on(*before, *then, look, now)) return Change::progress;
    if (now.kind != then->kind) continue;
    if (heeds_addresses && (now.resource != then->resource || now.mark != then->mark)) {
      const bool is_comparable = look.census.epoch && look.census.epoch == before->census.epoch;
      if (is_comparable && --changes_needed == 0) return Change::progress;
      doubtful_changes += is_comparable ? 0 : 1;
    }
    before = &look;
    then = &now;
  }
  // A collector that runs between all looks soon leaves old objects where they are.
  return looks.size() > 3 && doubtful_changes == looks.size() - 1 ? Change::left : Change::none;
}

bool have_carriers_switched(std::span<const Look> looks) {
  return !std::ranges::equal(looks.front().census.loads, looks.back().census.loads, {}, &Load::switches,
                             &Load::switches);
}

class MotionFinder {
 public:
  explicit MotionFinder(std::span<Look> looks) : looks_(looks), look_(looks.front()) {}

  void find() {
    for (Cluster& cluster : look_.clusters) {
      cluster.moving = moves_by_itself(cluster);
      cluster.behind_carrier |= has_its_answer(cluster);
    }
    share_along_lines();
    std::size_t searches_left = 64;
    for (Cluster& cluster : look_.clusters) {
      const bool has_no_owner = is_taken_in_turns(cluster.purpose.kind) && !is_owned(cluster.purpose.kind);
      if (cluster.moving || cluster.purpose.idle || !has_no_owner || searches_left == 0) continue;
      --searches_left;
      for (const std::size_t past : clusters_past(look_, cluster)) {
        cluster.moving |=
            look_.clusters[past].moving && look_.clusters[past].purpose.kind != cluster.purpose.kind;
        cluster.behind_carrier |=
            look_.clusters[past].purpose.kind == WaitKind::carrier || has_its_answer(look_.clusters[past]);
      }
    }
    for (const auto& [key, index] : look_.watched) follow_holders(index);
    for (Cluster& cluster : look_.clusters) {
      cluster.purpose.idle |= follows_idle_thread(cluster);
      cluster.moving |= cluster.purpose.kind == WaitKind::running;
    }
  }

 private:
  // Those who give up a wait with a timeout leave too, but they are few of all who wait for one thing.
  struct Turnover {
    std::size_t seen = 0, left = 0;

    [[nodiscard]] bool is_high() const { return 2 * left > seen; }
  };

  static bool is_line(const Cluster& cluster) {
    return cluster.resource != 0 && is_taken_in_turns(cluster.purpose.kind);
  }

  bool moves_by_itself(const Cluster& cluster) {
    Turnover own;
    Turnover& turnover = is_line(cluster) ? turnovers_[cluster.resource] : own;
    bool gets_on = cluster.purpose.kind == WaitKind::carrier && have_carriers_switched(looks_);
    for (const std::uint32_t index : cluster.members) {
      const ThreadState& thread = look_.census.threads[index];
      if (!look_.watched.contains(thread.key)) continue;
      ++turnover.seen;
      const Change change = change_of(looks_, index);
      if (change == Change::none) continue;
      moved_.insert(index);
      ++turnover.left;
      gets_on |= change == Change::progress || !thread.timed || !is_taken_in_turns(cluster.purpose.kind);
    }
    return gets_on || own.is_high();
  }

  // Then it waits only for a poller to get a carrier or a CPU, and wake it.
  [[nodiscard]] bool has_its_answer(const Cluster& cluster) const {
    return std::ranges::any_of(cluster.members, [&](std::uint32_t index) {
      const ThreadState& thread = look_.census.threads[index];
      const Descriptor* descriptor = look_.descriptor_of(thread);
      return descriptor != nullptr && descriptor->has_unread && !thread.sends;
    });
  }

  // Which of the waiters for one thing gets it is chance.
  void share_along_lines() {
    std::unordered_set<std::uint64_t> moving;
    for (const Cluster& cluster : look_.clusters) {
      if (is_line(cluster) && (cluster.moving || turnovers_[cluster.resource].is_high()))
        moving.insert(cluster.resource);
    }
    for (Cluster& cluster : look_.clusters)
      cluster.moving |= is_line(cluster) && moving.contains(cluster.resource);
  }

  void follow_holders(std::uint32_t index) {
    constexpr int kLongestChain = 16;
    Cluster& cluster = look_.clusters[look_.cluster_numbers[index]];
    if (cluster.purpose.kind == WaitKind::carrier) return;
    auto holder = holder_for(look_, index);
    for (int steps = 0; holder && steps < kLongestChain && !cluster.moving; ++steps) {
      const Cluster& theirs = look_.cluster_of(*holder);
      const WaitKind kind = theirs.purpose.kind;
      cluster.behind_carrier |= kind == WaitKind::carrier || theirs.behind_carrier;
      // A result may take a long computation, but no lock should be held for one.
      cluster.moving = (is_taken_in_turns(kind) ? theirs.moving : moved_.contains(*holder)) ||
                       (kind == WaitKind::running && !is_owned(cluster.purpose.kind));
      holder = holder_for(look_, *holder);
    }
  }

  // Threads that take turns at waiting for work do so under a lock, and one that joins a server waits as long
  // as that does.
  [[nodiscard]] bool follows_idle_thread(const Cluster& cluster) const {
    return std::ranges::all_of(cluster.members, [&](std::uint32_t index) {
      const auto holder = holder_for(look_, index);
      if (!holder || cluster.purpose.kind == WaitKind::carrier || !look_.cluster_of(*holder).purpose.idle)
        return false;
      if (!is_owned(cluster.purpose.kind)) return cluster.purpose.kind == WaitKind::thread;
      const Cluster& leader = look_.cluster_of(*holder);
      const WaitKind kind = leader.purpose.kind;
      const auto first = [&](const Cluster& of) {
        const std::vector<Frame>& frames = look_.stack_of(of).frames;
        const auto found = std::ranges::find_if(
            frames, [](const Frame& frame) { return frame.origin != FrameOrigin::runtime; });
        return found != frames.end() ? std::string_view(found->function) : std::string_view();
      };
      return (kind == WaitKind::connection || kind == WaitKind::selector || kind == WaitKind::queue ||
              kind == WaitKind::socket) &&
             first(cluster) == first(leader);
    });
  }

  std::span<const Look> looks_;
  Look& look_;
  std::unordered_set<std::uint32_t> moved_;
  std::unordered_map<std::uint64_t, Turnover> turnovers_;  // by resource
};

}  // namespace

void find_motion(std::span<Look> looks) { MotionFinder(looks).find(); }

std::optional<std::uint32_t> holder_for(const Look& look, std::uint32_t thread) {
  const ResourceState* resource = look.resource_of(look.census.threads[thread]);
  return resource != nullptr ? look.find(resource->holder) : std::nullopt;
}

std::vector<std::size_t> clusters_past(const Look& look, const Cluster& waiting) {
  std::vector<std::size_t> past;
  for (std::size_t index = 0; index < look.clusters.size(); ++index) {
    if (is_past(look.stack_of(look.clusters[index]), look.stack_of(waiting))) past.push_back(index);
  }
  std::ranges::stable_sort(past, std::greater<>(),
                           [&](std::size_t index) { return look.clusters[index].members.size(); });
  return past;
}

std::optional<std::size_t> shared_depth(const Stack& stack, const Stack& other) {
  std::size_t tried = 0;
  for (const Frame& frame : other.frames) {
    if (frame.origin == FrameOrigin::runtime) continue;
    const auto same = std::ranges::find(stack.frames, frame.function, &Frame::function);
    if (same != stack.frames.end()) return static_cast<std::size_t>(same - stack.frames.begin());
    if (++tried == kMostSharedFrames) break;
  }
  return std::nullopt;
}

}  // namespace pintrace
