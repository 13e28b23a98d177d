#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/snapshot.hpp"

namespace pintrace {

// One actor in one of a graph's snapshots.
struct Node {
  std::uint32_t process = 0;
  std::uint32_t actor = 0;

  auto operator<=>(const Node&) const = default;
};

// Who waits for whom, across processes. An actor waits for the holder of its resource, or if that is free,
// for a waiter that was woken and has no carrier. A runnable actor waits for any one of its scheduler's
// carriers. A suspended task needs both: the end of its wait, and then its loop.
class WaitGraph {
 public:
  struct Process {
    const Snapshot* snapshot = nullptr;  // it must outlive the graph
    std::string_view host{};
    std::uint32_t pid = 0;
  };

  explicit WaitGraph(std::vector<Process> processes);

  [[nodiscard]] const Actor& actor(Node node) const {
    return processes_[node.process].snapshot->actors[node.actor];
  }
  // Of one that holds a resource or is mounted.
  [[nodiscard]] std::optional<Node> find(std::uint32_t process, ActorKey key) const;
  // These two are for the resource that `waiter` waits for.
  [[nodiscard]] std::optional<Node> holder_for(Node waiter) const;
  [[nodiscard]] std::optional<Node> next_in_line_for(Node waiter) const;
  // Either of those. One that waits for a carrier has none.
  [[nodiscard]] std::optional<Node> blocker_of(Node waiter) const {
    return node_at(blockers_[index_of(waiter)]);
  }

  // The chain of blockers from an actor. One that runs in a circle is cut at the circle's youngest actor.
  [[nodiscard]] Node end_of_chain(Node start) const { return *node_at(ends_[index_of(start)]); }
  [[nodiscard]] std::uint32_t steps_to_end(Node start) const { return steps_[index_of(start)]; }
  // Every actor that blocks another, each after its own blocker.
  [[nodiscard]] std::span<const Node> blockers() const { return blockers_in_order_; }

  // Nothing that the snapshots show can let it go on.
  [[nodiscard]] bool can_never_go_on(Node node) const { return needs_[index_of(node)] > 0; }
  // For such an actor: whether it lacks only a carrier.
  [[nodiscard]] bool lacks_carrier(Node node) const;
  // The first few sets of actors that keep each other from going on, without their mere victims. Those with
  // carriers come first.
  [[nodiscard]] std::vector<std::vector<Node>> find_deadlocks() const;

 private:
  using Index = std::uint32_t;  // counts the actors of all processes, and then the schedulers
  static constexpr Index kNone = UINT32_MAX;

  struct Lookup {
    Index first = 0;
    std::unordered_map<ActorKey, std::uint32_t> by_key;
    std::unordered_map<std::uint64_t, std::uint32_t> woken;  // by resource
    std::map<std::uint64_t, std::vector<Node>> mounted;      // by pool
  };

  [[nodiscard]] Index index_of(Node node) const { return lookups_[node.process].first + node.actor; }
  [[nodiscard]] std::optional<Node> node_at(Index index) const;
  [[nodiscard]] std::optional<std::uint32_t> process_of(const Edge& edge, std::uint32_t from) const;
  // Whether it waits for its blocker without a timeout, by an edge that was read.
  [[nodiscard]] bool is_bound(Node waiter) const;
  void index_actors();
  void measure_chain(Index start);
  void find_those_that_go_on();

  std::vector<Process> processes_;
  std::map<std::pair<std::string_view, std::uint32_t>, std::uint32_t> by_pid_;
  std::vector<Lookup> lookups_;
  std::vector<Index> blockers_, ends_;
  std::vector<std::uint32_t> steps_;
  std::vector<Node> blockers_in_order_;
  std::vector<std::uint8_t> needs_;  // how many of the things that each waits for can never come
};

}  // namespace pintrace
