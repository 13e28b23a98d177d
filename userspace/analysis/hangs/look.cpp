#include "analysis/hangs/look.hpp"

#include <unordered_set>

#include "analysis/mixed_hash.hpp"

namespace pintrace {
namespace {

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

class Sorter {
 public:
  Sorter(Look& look, const std::set<ThreadKey>& apart) : look_(look), apart_(apart) {
    for (const ThreadState& thread : look.census.threads) {
      if (is_owned(thread.kind)) ++waiters_[thread.resource];
    }
  }

  std::uint32_t cluster_for(const ThreadState& thread) {
    // Threads that each wait for a lock of their own are one cluster.
    const std::uint64_t object = thread.place == 0 && apart_.contains(thread.key)         ? thread.key
                                 : is_owned(thread.kind) && waiters_[thread.resource] > 1 ? thread.resource
                                                                                          : 0;
    const ResourceState* resource = is_owned(thread.kind) ? look_.resource_of(thread) : nullptr;
    const Descriptor* descriptor = look_.descriptor_of(thread);
    std::uint64_t likeness = mixed_hash(mixed_hash(mixed_hash(thread.place, object), thread.kind),
                                        (thread.is_task ? 16 : 0) + (thread.holds_loop ? 8 : 0) +
                                            (thread.activity == Activity::os_thread ? 4 : 0) +
                                            (thread.timed ? 2 : 0) + (thread.sends ? 1 : 0));
    if (resource != nullptr && object == 0) likeness = mixed_hash(likeness, resource->name);
    if (descriptor != nullptr)
      likeness = mixed_hash(mixed_hash(likeness, descriptor->name), descriptor->turn);
    const auto [known, is_new] = by_likeness_.try_emplace(likeness);
    if (!is_new) return known->second;

    const Place& place = *look_.census.places[thread.place];
    Cluster cluster{site_of(place), purpose_of(thread, place, descriptor), thread.place, thread.resource, {}};
    Purpose& purpose = cluster.purpose;
    if (resource != nullptr) purpose.name = resource->name;
    const std::uint64_t identity = mixed_hash(
        mixed_hash(mixed_hash(mixed_hash(cluster.site, object), purpose.kind), purpose.name), purpose.idle);
    const auto [same, is_first] = by_identity_.try_emplace(identity, look_.clusters.size());
    if (is_first) look_.clusters.push_back(std::move(cluster));
    return known->second = same->second;
  }

 private:
  Look& look_;
  const std::set<ThreadKey>& apart_;
  std::unordered_map<std::uint64_t, std::uint32_t> waiters_;
  std::unordered_map<std::uint64_t, std::uint32_t> by_likeness_, by_identity_;
};

// The oldest of each cluster, since they are the first to get their turn, some of the others, and the
// holders.
void watch_sample(Look& look) {
  constexpr std::size_t kMostOfCluster = 32;
  const std::size_t each =
      std::clamp<std::size_t>(Look::kMostWatched / 2 / look.clusters.size(), 1, kMostOfCluster);
  std::unordered_set<ThreadKey> holders;
  const auto watch = [&](std::uint32_t index) {
    const ThreadState& thread = look.census.threads[index];
    look.watched.emplace(thread.key, index);
    if (const ResourceState* resource = look.resource_of(thread)) holders.insert(resource->holder);
  };
  for (const Cluster& cluster : look.clusters) {
    const std::size_t count = cluster.members.size();
    for (std::size_t next = 0; next < count; next += next < each ? 1 : count / each + 1)
      watch(cluster.members[next]);
  }
  for (std::uint32_t index = 0; index < look.census.threads.size(); ++index) {
    if (holders.contains(look.census.threads[index].key)) watch(index);
  }
}

}  // namespace

Look::Look(Nanos its_time, Census its_census, const Look* first, const std::set<ThreadKey>& apart)
    : time(its_time), census(std::move(its_census)) {
  const std::vector<ThreadState>& threads = census.threads;
  Sorter sorter(*this, apart);
  cluster_numbers.reserve(threads.size());
  for (std::uint32_t index = 0; index < threads.size(); ++index) {
    Cluster& cluster = clusters[cluster_numbers.emplace_back(sorter.cluster_for(threads[index]))];
    cluster.members.push_back(index);
    if (cluster.resource != threads[index].resource) cluster.resource = 0;
    if (!is_large() || (first != nullptr && first->watched.contains(threads[index].key)))
      watched.emplace(threads[index].key, index);
  }
  for (Cluster& cluster : clusters)
    std::ranges::stable_sort(cluster.members, {}, [&](std::uint32_t index) { return threads[index].id; });
  if (is_large()) watch_sample(*this);
}

const ResourceState* Look::resource_of(const ThreadState& thread) const {
  const auto found = census.resources.find(thread.resource);
  return found != census.resources.end() && thread.kind != WaitKind::condition ? &found->second : nullptr;
}

const Descriptor* Look::descriptor_of(const ThreadState& thread) const {
  const auto found = thread.fd >= 0 ? census.descriptors.find(thread.fd) : census.descriptors.end();
  return found != census.descriptors.end() ? &found->second : nullptr;
}

std::optional<std::uint32_t> Look::find(ThreadKey key) const {
  const auto found = watched.find(key);
  return found != watched.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<ThreadState> Look::sample() const {
  std::vector<ThreadState> some;
  if (!is_large()) return some;
  for (const auto& [key, index] : watched) some.push_back(census.threads[index]);
  std::ranges::sort(some, {}, &ThreadState::handle);
  return some;
}

}  // namespace pintrace
