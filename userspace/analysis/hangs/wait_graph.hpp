#pragma once

#include <optional>

#include "model/census.hpp"

namespace pintrace {

// Who waits for whom. A thread waits for the owner of its resource, or if that is free, for a waiter that
// was woken and has no carrier. A runnable thread waits for any one of its scheduler's carriers.
class WaitGraph {
 public:
  using Index = std::size_t;  // into the census's threads

  // The census must outlive the graph.
  explicit WaitGraph(const Census& census);

  // Of one that holds a resource or is mounted.
  [[nodiscard]] std::optional<Index> find(ThreadKey key) const;
  [[nodiscard]] std::optional<Index> holder_of(std::uint64_t resource) const;
  [[nodiscard]] std::optional<Index> next_in_line(std::uint64_t resource) const;
  // Either of those, for what the thread waits for.
  [[nodiscard]] std::optional<Index> blocker_of(Index thread) const;
  // Nothing that the census shows can let it go on.
  [[nodiscard]] bool is_stuck(Index thread) const { return stuck_[thread]; }
  // A stuck thread that keeps others stuck, with all that keep it so, or nothing. Carriers come first.
  [[nodiscard]] std::vector<Index> find_deadlock() const;

 private:
  [[nodiscard]] std::vector<Index> mounted_in(std::uint64_t pool) const;
  void find_stuck();

  const Census& census_;
  std::unordered_map<ThreadKey, Index> by_key_;
  std::unordered_map<std::uint64_t, Index> woken_;  // by resource
  std::vector<bool> stuck_;
};

}  // namespace pintrace
