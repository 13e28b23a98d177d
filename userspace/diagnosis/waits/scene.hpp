#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "diagnosis/waits/motion.hpp"
#include "diagnosis/waits/wait_graph.hpp"

namespace pintrace {

// All processes at one moment: who waits for whom, and what the later snapshots show of each cluster.
class Scene {
 public:
  // Each process has its snapshots from that moment on. The graph is of the first of each.
  Scene(std::vector<std::span<const Clustering>> series, std::shared_ptr<const WaitGraph> graph);

  [[nodiscard]] const WaitGraph& graph() const { return *graph_; }
  [[nodiscard]] const Clustering& clustering(std::uint32_t process) const { return series_[process].front(); }
  [[nodiscard]] const Snapshot& snapshot(std::uint32_t process) const {
    return clustering(process).snapshot();
  }
  [[nodiscard]] const ClusterMotion& progress(std::uint32_t process, std::size_t cluster) const {
    return motions_[process].clusters[cluster];
  }

  [[nodiscard]] const Actor& actor(Node node) const { return graph_->actor(node); }
  [[nodiscard]] const Cluster& cluster_of(Node node) const {
    return clustering(node.process).cluster_of(node.actor);
  }
  [[nodiscard]] const ClusterMotion& progress_of(Node node) const {
    return progress(node.process, clustering(node.process).number_of(node.actor));
  }
  [[nodiscard]] const Stack& stack_of(Node node) const {
    return snapshot(node.process).stack_of(actor(node));
  }
  // For what has no owner on record, such as a pool: the oldest of the largest cluster that seems to have a
  // share of it.
  [[nodiscard]] std::optional<Node> borrower_for(Node waiter) const;

 private:
  ClusterMotion& progress_of(Node node) {
    return motions_[node.process].clusters[clustering(node.process).number_of(node.actor)];
  }
  void follow_borrowers(std::uint32_t process);
  void follow_blockers();
  void find_idle_followers(std::uint32_t process);

  std::vector<std::span<const Clustering>> series_;
  std::shared_ptr<const WaitGraph> graph_;
  std::vector<Motion> motions_;
  std::map<const Cluster*, Node> borrowers_;
};

}  // namespace pintrace
