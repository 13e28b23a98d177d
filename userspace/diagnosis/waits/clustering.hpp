#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "diagnosis/waits/purpose.hpp"
#include "model/evidence.hpp"

namespace pintrace {

// Stands for the program's frames, in any snapshot.
std::uint64_t site_of(const Place& place);

// The actors of one snapshot that wait for the same thing at the same place. The output calls them a group.
struct Cluster {
  std::uint64_t site = 0;
  Purpose purpose;
  std::uint32_t place = 0;
  std::uint64_t resource = 0;          // if all wait on the same
  std::vector<std::uint32_t> members;  // the oldest first
};

// One snapshot, sorted into clusters. Nothing in it depends on the order of the snapshot's actors.
class Clustering {
 public:
  // The snapshot must outlive it.
  Clustering(const Snapshot& snapshot, const ProcessEvidence& process);

  [[nodiscard]] const Snapshot& snapshot() const { return *snapshot_; }
  // By the age of their oldest members.
  [[nodiscard]] const std::vector<Cluster>& clusters() const { return clusters_; }
  [[nodiscard]] std::uint32_t number_of(std::uint32_t actor) const { return numbers_[actor]; }
  [[nodiscard]] const Cluster& cluster_of(std::uint32_t actor) const { return clusters_[numbers_[actor]]; }
  [[nodiscard]] const Stack& stack_of(const Cluster& cluster) const {
    return *snapshot_->places[cluster.place]->stack;
  }
  // `guess` is where another snapshot has it.
  [[nodiscard]] std::optional<std::uint32_t> find(ActorKey key, std::uint32_t guess) const;

 private:
  const Snapshot* snapshot_;
  std::vector<Cluster> clusters_;
  std::vector<std::uint32_t> numbers_;         // of each actor's cluster
  mutable std::vector<std::uint32_t> by_key_;  // sorted once a guess has missed
};

}  // namespace pintrace
