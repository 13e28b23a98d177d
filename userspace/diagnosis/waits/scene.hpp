#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/time.hpp"
#include "diagnosis/waits/motion.hpp"
#include "diagnosis/waits/wait_graph.hpp"

namespace pintrace {

// Who has a share of something without one owner, such as a pool.
struct Borrower {
  std::optional<Node> node{};  // one of the largest cluster of them
  bool inferred = true;
  bool is_none_left = false;         // so what was lent has leaked
  std::optional<Nanos> least_age{};  // among them all, if they are on record
};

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
  // At least, when its snapshot was taken. 0 if that is unknown.
  [[nodiscard]] Nanos age_of(Node node) const;
  [[nodiscard]] bool has_moved(Node node) const { return motions_[node.process].has_moved[node.actor]; }
  // Whether something moves along its chain.
  [[nodiscard]] bool awaits_progress(Node node) const { return awaits_progress_[node.process][node.actor]; }
  [[nodiscard]] Borrower borrower_for(Node waiter) const;

 private:
  ClusterMotion& progress_of(Node node) {
    return motions_[node.process].clusters[clustering(node.process).number_of(node.actor)];
  }
  void follow_borrowers(std::uint32_t process);
  [[nodiscard]] std::vector<Node> find_borrowers(Node waiter, Borrower& found) const;
  void follow_blockers();
  void find_idle_followers(std::uint32_t process);

  std::vector<std::span<const Clustering>> series_;
  std::shared_ptr<const WaitGraph> graph_;
  std::vector<Motion> motions_;
  std::vector<std::vector<bool>> awaits_progress_;
  std::map<const Cluster*, Borrower> borrowers_;
};

}  // namespace pintrace
