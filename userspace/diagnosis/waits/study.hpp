#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "diagnosis/waits/scene.hpp"

namespace pintrace {

// Evidence, with what has been worked out from its snapshots so far. A watch keeps one while the evidence
// grows, so that no snapshot is sorted twice. It changes no result.
class Study {
 public:
  // The evidence must outlive it.
  explicit Study(const Evidence& evidence);

  // Call it after snapshots have been appended. It ends the life of the scenes.
  void catch_up();

  [[nodiscard]] const Evidence& evidence() const { return evidence_; }
  // A process without snapshots has one that is empty.
  [[nodiscard]] std::span<const Clustering> series(std::uint32_t process) const { return series_[process]; }
  // With each process at its snapshot of that number, or at its first if that one is no whole snapshot.
  const Scene& scene(std::size_t snapshot = 0);

 private:
  const Evidence& evidence_;
  std::vector<std::vector<Clustering>> series_;
  std::shared_ptr<const WaitGraph> first_graph_;
  std::map<std::size_t, Scene> scenes_;
};

}  // namespace pintrace
