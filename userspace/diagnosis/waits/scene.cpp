#include "diagnosis/waits/scene.hpp"

#include <algorithm>
#include <utility>

namespace pintrace {
namespace {

// What lies along a chain of blockers.
struct Ahead {
  bool moves = false;
  bool lacks_carrier = false;
  bool runs = false;
};

}  // namespace

Scene::Scene(std::vector<std::span<const Clustering>> series, std::shared_ptr<const WaitGraph> graph)
    : series_(std::move(series)), graph_(std::move(graph)) {
  std::ranges::transform(series_, std::back_inserter(motions_), find_motion);
  for (const Motion& motion : motions_) awaits_progress_.emplace_back(motion.has_moved.size());
  for (std::uint32_t process = 0; process < series_.size(); ++process) follow_borrowers(process);
  follow_blockers();
  for (std::uint32_t process = 0; process < series_.size(); ++process) find_idle_followers(process);
}

Nanos Scene::age_of(Node node) const {
  const Descriptor* descriptor = snapshot(node.process).descriptor_of(actor(node));
  // One call can send for long.
  if (descriptor != nullptr && descriptor->silence && actor(node).sends && !descriptor->is_connecting)
    return actor(node).age > Nanos() ? std::min(actor(node).age, *descriptor->silence) : *descriptor->silence;
  // A thread that polls its socket wakes up now and then.
  const bool has_asked = descriptor != nullptr && descriptor->turn == Turn::theirs;
  return std::max(actor(node).age, has_asked ? descriptor->silence.value_or(Nanos()) : Nanos());
}

Borrower Scene::borrower_for(Node waiter) const {
  const auto found = borrowers_.find(&cluster_of(waiter));
  return found != borrowers_.end() ? found->second : Borrower();
}

// Those on record; or else those that stand further on in the waiter's function; or else any work that waits
// for a peer, which is what a pool's connections are for.
std::vector<Node> Scene::find_borrowers(Node waiter, Borrower& found) const {
  const Clustering& sorted = clustering(waiter.process);
  const Cluster& waiting = cluster_of(waiter);
  std::vector<Node> past, on_peers;
  if (const Resource* pool = sorted.snapshot().resource_of(actor(waiter));
      pool != nullptr && pool->borrowers) {
    for (const Edge& edge : pool->borrowers->edges) {
      const auto index = edge.pid == 0 ? sorted.find(edge.actor, 0) : std::nullopt;
      if (!index) continue;
      const Nanos age = age_of(past.emplace_back(Node{waiter.process, *index}));
      found.least_age = std::min(found.least_age.value_or(age), age);
    }
    found.inferred = std::ranges::any_of(pool->borrowers->edges, &Edge::inferred);
    // A stale word in a compiled frame can make a waiter look like a borrower.
    if (found.inferred &&
        std::ranges::all_of(past, [&](Node node) { return &cluster_of(node) == &waiting; }) &&
        !past.empty()) {
      found = {.is_none_left = true};
      return {};
    }
    found.is_none_left = pool->borrowers->edges.empty();
    return past;
  }
  bool has_other_work = false;
  for (const Cluster& other : sorted.clusters()) {
    const bool is_further = is_past(sorted.stack_of(other), sorted.stack_of(waiting));
    const bool is_other_work = !other.purpose.is_idle() && other.purpose.kind != waiting.purpose.kind &&
                               other.purpose.kind != WaitKind::thread &&
                               (other.purpose.kind != WaitKind::running || other.purpose.name.empty());
    has_other_work |= is_other_work;
    if (!is_further &&
        !(is_other_work && other.purpose.kind == WaitKind::socket && waiting.purpose.kind == WaitKind::pool))
      continue;
    for (const std::uint32_t member : other.members)
      (is_further ? past : on_peers).push_back({waiter.process, member});
  }
  found.is_none_left = past.empty() && !has_other_work;
  return past.empty() ? on_peers : past;
}

void Scene::follow_borrowers(std::uint32_t process) {
  // Each is compared with every cluster.
  constexpr std::size_t kMostSearches = 32;
  const Clustering& sorted = clustering(process);
  const std::vector<Cluster>& clusters = sorted.clusters();
  std::vector<std::size_t> waiting;
  for (std::size_t number = 0; number < clusters.size(); ++number) {
    const Purpose& purpose = clusters[number].purpose;
    if (is_taken_in_turns(purpose.kind) && !is_owned(purpose.kind) && !purpose.is_idle())
      waiting.push_back(number);
  }
  std::ranges::stable_sort(waiting, std::greater<>(),
                           [&](std::size_t number) { return clusters[number].members.size(); });
  waiting.resize(std::min(waiting.size(), kMostSearches));

  const std::vector<ClusterMotion> own = motions_[process].clusters;
  for (const std::size_t number : waiting) {
    const Cluster& cluster = clusters[number];
    ClusterMotion& motion = motions_[process].clusters[number];
    Borrower found;
    std::map<std::uint32_t, std::vector<Node>> by_cluster;
    for (const Node borrower : find_borrowers({process, cluster.members.front()}, found)) {
      const std::uint32_t theirs = sorted.number_of(borrower.actor);
      const WaitKind kind = clusters[theirs].purpose.kind;
      by_cluster[theirs].push_back(borrower);

      const bool moves = is_taken_in_turns(kind) ? own[theirs].moving : has_moved(borrower);
      motion.moving |= moves && kind != cluster.purpose.kind;
      motion.behind_carrier |= kind == WaitKind::carrier || own[theirs].behind_carrier;
    }
    const auto largest =
        std::ranges::max_element(by_cluster, {}, [](const auto& entry) { return entry.second.size(); });
    if (largest != by_cluster.end()) {
      found.node = *std::ranges::max_element(largest->second, {}, [&](Node node) { return actor(node).id; });
    }
    if (cluster.purpose.kind != WaitKind::queue_room) borrowers_.emplace(&cluster, found);
  }
}

// A cluster moves if anything moves on the chain from one of its actors.
void Scene::follow_blockers() {
  std::map<Node, Ahead> from;
  for (const Node blocker : graph_->blockers()) {
    const WaitKind kind = cluster_of(blocker).purpose.kind;
    const ClusterMotion& progress = progress_of(blocker);
    Ahead ahead = graph_->steps_to_end(blocker) > 0 ? from.at(*graph_->blocker_of(blocker)) : Ahead();
    ahead.moves |=
        is_taken_in_turns(kind) ? progress.moving : motions_[blocker.process].has_moved[blocker.actor];
    ahead.lacks_carrier |= kind == WaitKind::carrier || progress.behind_carrier;
    ahead.runs |= kind == WaitKind::running;
    from.emplace(blocker, ahead);
  }
  for (std::uint32_t process = 0; process < series_.size() && !from.empty(); ++process) {
    for (Node node{process, 0}; node.actor < snapshot(process).actors.size(); ++node.actor) {
      const auto blocker = graph_->blocker_of(node);
      if (!blocker) continue;
      const Ahead& ahead = from.at(*blocker);
      ClusterMotion& progress = progress_of(node);
      // A result may take a long computation, but no lock should be held for one.
      const bool moves = ahead.moves || (ahead.runs && !is_owned(cluster_of(node).purpose.kind));
      awaits_progress_[process][node.actor] = moves;
      progress.moving |= moves;
      progress.behind_carrier |= ahead.lacks_carrier;
    }
  }
}

// Threads that take turns at waiting for work do so under a lock, and one that joins a server waits as long
// as that does.
void Scene::find_idle_followers(std::uint32_t process) {
  const std::vector<Cluster>& clusters = clustering(process).clusters();
  for (std::size_t number = 0; number < clusters.size(); ++number) {
    const WaitKind kind = clusters[number].purpose.kind;
    const auto follows_idle_thread = [&](std::uint32_t member) {
      const auto holder = graph_->blocker_of({process, member});
      if (!holder || !cluster_of(*holder).purpose.is_idle()) return false;
      // A thread that sleeps or polls may well be what a shutdown or a future waits for.
      if (!is_owned(kind)) return kind == WaitKind::thread && actor({process, member}).duty != Duty::shutdown;
      return takes_turns_with(stack_of({process, member}), stack_of(*holder),
                              cluster_of(*holder).purpose.kind);
    };
    ClusterMotion& progress = motions_[process].clusters[number];
    progress.idle |= std::ranges::all_of(clusters[number].members, follows_idle_thread);
    progress.moving |= kind == WaitKind::running;
  }
}

}  // namespace pintrace
