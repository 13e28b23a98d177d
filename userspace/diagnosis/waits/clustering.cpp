#include "diagnosis/waits/clustering.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

#include "base/mixed_hash.hpp"
#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace {
namespace {

class Sorter {
 public:
  Sorter(const Snapshot& snapshot, const ProcessEvidence& process) : snapshot_(snapshot) {
    for (const Actor& actor : snapshot.actors) {
      if (can_share(actor)) ++waiters_[actor.resource];
    }
    for (const CarrierState& carrier : snapshot.carriers) {
      if (process.held_carriers.contains(carrier.tid)) on_held_carriers_.insert(carrier.mounted);
    }
  }

  // The number of its cluster. A new one is the next in `clusters`.
  std::uint32_t number_for(const Actor& actor, std::vector<Cluster>& clusters) {
    const std::uint64_t object = object_of(actor);
    const Resource* resource = is_named(actor) ? snapshot_.resource_of(actor) : nullptr;
    const Descriptor* descriptor = snapshot_.descriptor_of(actor);
    std::uint64_t likeness = mixed_hash(
        mixed_hash(mixed_hash(actor.place, object), actor.kind),
        static_cast<int>(actor.duty) * 64 + (actor.age > threshold::kLongestPoll ? 32 : 0) +
            (actor.is_task ? 16 : 0) + (actor.holds_loop ? 8 : 0) +
            (actor.activity == Activity::os_thread ? 4 : 0) + (actor.timed ? 2 : 0) + (actor.sends ? 1 : 0));
    if (resource != nullptr && object == 0) likeness = mixed_hash(likeness, resource->name);
    if (descriptor != nullptr)
      likeness = mixed_hash(mixed_hash(mixed_hash(likeness, descriptor->name), descriptor->turn),
                            descriptor->inbound);
    const auto [known, is_new] = by_likeness_.try_emplace(likeness);
    if (!is_new) return known->second;

    Cluster cluster{
        site_of(*snapshot_.places[actor.place]), purpose_for(actor), actor.place, actor.resource, {}};
    const Purpose& purpose = cluster.purpose;
    const std::uint64_t identity = mixed_hash(
        mixed_hash(mixed_hash(mixed_hash(cluster.site, object), purpose.kind), purpose.name), purpose.use);
    const auto [same, is_first] = by_identity_.try_emplace(identity, clusters.size());
    if (is_first) clusters.push_back(std::move(cluster));
    return known->second = same->second;
  }

  Purpose purpose_for(const Actor& actor) {
    Purpose purpose = purpose_of(actor, *snapshot_.places[actor.place], snapshot_.descriptor_of(actor));
    if (const Resource* resource = is_named(actor) ? snapshot_.resource_of(actor) : nullptr)
      purpose.name = resource->name;
    return purpose;
  }

 private:
  static bool is_named(const Actor& actor) { return is_owned(actor.kind) || actor.kind == WaitKind::pool; }
  static bool can_share(const Actor& actor) { return actor.resource != 0 && is_named(actor); }

  // What sets its cluster apart, besides the place. Actors that each wait for a lock of their own are one
  // cluster. One that holds a carrier and has no stack is alone, since its event has the stack.
  std::uint64_t object_of(const Actor& actor) {
    if (actor.place == 0 && on_held_carriers_.contains(actor.key)) return actor.key;
    return can_share(actor) && waiters_[actor.resource] > 1 ? actor.resource : 0;
  }

  const Snapshot& snapshot_;
  std::set<ActorKey> on_held_carriers_;
  std::unordered_map<std::uint64_t, std::uint32_t> waiters_;  // by resource
  std::unordered_map<std::uint64_t, std::uint32_t> by_likeness_, by_identity_;
};

}  // namespace

// The runtime's frames differ with how a thread was woken, and with what has been compiled.
std::uint64_t site_of(const Place& place) {
  const std::vector<Frame>& frames = place.stack->frames;
  const bool has_program =
      std::ranges::any_of(frames, [](const Frame& frame) { return frame.origin != FrameOrigin::runtime; });
  std::uint64_t site = 0;
  for (std::size_t depth = place.call_depth; depth < frames.size(); ++depth) {
    const Frame& frame = frames[depth];
    if (has_program && frame.origin == FrameOrigin::runtime) continue;
    site = mixed_hash(mixed_hash(site, frame.function),
                      frame.line != 0 ? static_cast<std::uint64_t>(frame.line) : frame.address);
  }
  return site;
}

Clustering::Clustering(const Snapshot& snapshot, const ProcessEvidence& process) : snapshot_(&snapshot) {
  const std::vector<Actor>& actors = snapshot.actors;
  Sorter sorter(snapshot, process);
  for (std::uint32_t index = 0; index < actors.size(); ++index) {
    Cluster& cluster = clusters_[sorter.number_for(actors[index], clusters_)];
    cluster.members.push_back(index);
    if (cluster.resource != actors[index].resource) cluster.resource = 0;
  }
  const auto age_of = [&](std::uint32_t index) { return std::pair(actors[index].id, actors[index].key); };
  for (Cluster& cluster : clusters_) {
    if (std::ranges::is_sorted(cluster.members, {}, age_of)) continue;
    std::ranges::stable_sort(cluster.members, {}, age_of);
    const Actor& oldest = actors[cluster.members.front()];
    cluster.place = oldest.place;
    cluster.purpose = sorter.purpose_for(oldest);
  }
  std::ranges::sort(clusters_, {}, [&](const Cluster& cluster) { return age_of(cluster.members.front()); });
  numbers_.resize(actors.size());
  for (std::uint32_t number = 0; number < clusters_.size(); ++number) {
    for (const std::uint32_t member : clusters_[number].members) numbers_[member] = number;
  }
}

std::optional<std::uint32_t> Clustering::find(ActorKey key, std::uint32_t guess) const {
  const std::vector<Actor>& actors = snapshot_->actors;
  if (guess < actors.size() && actors[guess].key == key) return guess;
  const auto key_of = [&](std::uint32_t index) { return actors[index].key; };
  if (by_key_.size() != actors.size()) {
    by_key_.resize(actors.size());
    std::iota(by_key_.begin(), by_key_.end(), 0);
    std::ranges::stable_sort(by_key_, {}, key_of);
  }
  const auto found = std::ranges::lower_bound(by_key_, key, {}, key_of);
  return found != by_key_.end() && key_of(*found) == key ? std::optional(*found) : std::nullopt;
}

}  // namespace pintrace
