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
  for (std::uint32_t process = 0; process < series_.size(); ++process) follow_borrowers(process);
  follow_blockers();
  for (std::uint32_t process = 0; process < series_.size(); ++process) find_idle_followers(process);
}

std::optional<Node> Scene::borrower_for(Node waiter) const {
  const auto found = borrowers_.find(&cluster_of(waiter));
  return found != borrowers_.end() ? std::optional(found->second) : std::nullopt;
}

void Scene::follow_borrowers(std::uint32_t process) {
  // Each is compared with every cluster.
  constexpr std::size_t kMostSearches = 32;
  const Clustering& sorted = clustering(process);
  const std::vector<Cluster>& clusters = sorted.clusters();
  std::vector<std::size_t> waiting;
  for (std::size_t number = 0; number < clusters.size(); ++number) {
    const Purpose& purpose = clusters[number].purpose;
    if (is_taken_in_turns(purpose.kind) && !is_owned(purpose.kind) && !purpose.idle)
      waiting.push_back(number);
  }
  std::ranges::stable_sort(waiting, std::greater<>(),
                           [&](std::size_t number) { return clusters[number].members.size(); });
  waiting.resize(std::min(waiting.size(), kMostSearches));

  const std::vector<ClusterMotion> own = motions_[process].clusters;
  for (const std::size_t number : waiting) {
    const Cluster& cluster = clusters[number];
    const Cluster* largest = nullptr;
    ClusterMotion& progress = motions_[process].clusters[number];
    for (std::size_t other = 0; other < clusters.size(); ++other) {
      const Cluster& past = clusters[other];
      if (!is_past(sorted.stack_of(past), sorted.stack_of(cluster))) continue;
      if (largest == nullptr || past.members.size() > largest->members.size()) largest = &past;
      progress.moving |= own[other].moving && past.purpose.kind != cluster.purpose.kind;
      progress.behind_carrier |= past.purpose.kind == WaitKind::carrier || own[other].behind_carrier;
    }
    if (largest != nullptr && cluster.purpose.kind != WaitKind::queue_room)
      borrowers_.emplace(&cluster, Node{process, largest->members.front()});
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
      progress.moving |= ahead.moves || (ahead.runs && !is_owned(cluster_of(node).purpose.kind));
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
      if (!holder || !cluster_of(*holder).purpose.idle) return false;
      if (!is_owned(kind)) return kind == WaitKind::thread;
      return takes_turns_with(stack_of({process, member}), stack_of(*holder),
                              cluster_of(*holder).purpose.kind);
    };
    ClusterMotion& progress = motions_[process].clusters[number];
    progress.idle |= std::ranges::all_of(clusters[number].members, follows_idle_thread);
    progress.moving |= kind == WaitKind::running;
  }
}

}  // namespace pintrace
