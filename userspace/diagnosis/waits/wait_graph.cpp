#include "diagnosis/waits/wait_graph.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_set>

namespace pintrace {

WaitGraph::WaitGraph(std::vector<Process> processes)
    : processes_(std::move(processes)), lookups_(processes_.size()) {
  Index count = 0;
  for (std::uint32_t process = 0; process < processes_.size(); ++process) {
    by_pid_.try_emplace({processes_[process].host, processes_[process].pid}, process);
    lookups_[process].first = count;
    count += static_cast<Index>(processes_[process].snapshot->actors.size());
  }
  index_actors();

  blockers_.assign(count, kNone);
  for (Index index = 0; index < count; ++index) {
    const Node node = *node_at(index);
    if (actor(node).resource == 0 || actor(node).activity == Activity::runnable) continue;
    auto blocker = holder_for(node);
    if (!blocker) blocker = next_in_line_for(node);
    if (blocker) blockers_[index] = index_of(*blocker);
  }

  ends_.assign(count, kNone);
  steps_.assign(count, 0);
  for (const Index blocker : blockers_) {
    if (blocker != kNone && ends_[blocker] == kNone) measure_chain(blocker);
  }
  for (Index index = 0; index < count; ++index) {
    if (ends_[index] != kNone) continue;
    const Index blocker = blockers_[index];
    ends_[index] = blocker != kNone ? ends_[blocker] : index;
    steps_[index] = blocker != kNone ? steps_[blocker] + 1 : 0;
  }
  find_those_that_go_on();
}

// Only the few actors that an edge leads to are indexed, since there may be millions.
void WaitGraph::index_actors() {
  std::vector<std::unordered_set<ActorKey>> wanted(processes_.size());
  for (std::uint32_t process = 0; process < processes_.size(); ++process) {
    for (const auto& [address, resource] : processes_[process].snapshot->resources) {
      if (const auto there = process_of(resource.holder, process))
        wanted[*there].insert(resource.holder.actor);
    }
    for (const CarrierState& carrier : processes_[process].snapshot->carriers)
      wanted[process].insert(carrier.mounted);
  }
  for (std::uint32_t process = 0; process < processes_.size(); ++process) {
    const Snapshot& snapshot = *processes_[process].snapshot;
    Lookup& lookup = lookups_[process];
    for (std::uint32_t index = 0; index < snapshot.actors.size(); ++index) {
      const Actor& one = snapshot.actors[index];
      if (wanted[process].contains(one.key)) lookup.by_key.emplace(one.key, index);
      if (one.resource == 0 || one.activity != Activity::runnable) continue;
      std::uint32_t& oldest = lookup.woken.try_emplace(one.resource, index).first->second;
      if (one.id < snapshot.actors[oldest].id) oldest = index;
    }
    for (const CarrierState& carrier : snapshot.carriers) {
      const auto node = find(process, carrier.mounted);
      if (node && (actor(*node).activity == Activity::mounted || actor(*node).holds_loop))
        lookup.mounted[carrier.pool].push_back(*node);
    }
  }
}

std::optional<Node> WaitGraph::node_at(Index index) const {
  if (index == kNone) return std::nullopt;
  const auto lookup = std::ranges::upper_bound(lookups_, index, {}, &Lookup::first) - 1;
  return Node{static_cast<std::uint32_t>(lookup - lookups_.begin()), index - lookup->first};
}

std::optional<std::uint32_t> WaitGraph::process_of(const Edge& edge, std::uint32_t from) const {
  if (edge.pid == 0) return from;
  const auto found = by_pid_.find({processes_[from].host, edge.pid});
  return found != by_pid_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Node> WaitGraph::find(std::uint32_t process, ActorKey key) const {
  const auto& by_key = lookups_[process].by_key;
  const auto found = by_key.find(key);
  return found != by_key.end() ? std::optional(Node{process, found->second}) : std::nullopt;
}

std::optional<Node> WaitGraph::holder_for(Node waiter) const {
  const Resource* resource = processes_[waiter.process].snapshot->resource_of(actor(waiter));
  const auto process = resource != nullptr ? process_of(resource->holder, waiter.process) : std::nullopt;
  const auto holder = process ? find(*process, resource->holder.actor) : std::nullopt;
  // A main thread that joins itself only keeps the program alive.
  const bool stays =
      holder == waiter && actor(waiter).kind == WaitKind::thread && actor(waiter).duty == Duty::main;
  return stays ? std::nullopt : holder;
}

std::optional<Node> WaitGraph::next_in_line_for(Node waiter) const {
  const auto& woken = lookups_[waiter.process].woken;
  const auto next = woken.find(actor(waiter).resource);
  if (next == woken.end()) return std::nullopt;
  const Resource* resource = processes_[waiter.process].snapshot->resource_of(actor(waiter));
  return resource != nullptr && resource->free ? std::optional(Node{waiter.process, next->second})
                                               : std::nullopt;
}

void WaitGraph::measure_chain(Index start) {
  constexpr Index kOnPath = kNone - 1;
  std::vector<Index> path;
  Index at = start;
  for (; at != kNone && ends_[at] == kNone; at = blockers_[at]) {
    ends_[at] = kOnPath;
    path.push_back(at);
  }
  const bool is_circle = at != kNone && ends_[at] == kOnPath;
  if (is_circle) {
    const auto circle = std::ranges::find(path, at);
    const auto youngest = std::ranges::max_element(circle, path.end(), {}, [&](Index index) {
      const Node node = *node_at(index);
      return std::tuple(actor(node).id, actor(node).key, node.process);
    });
    std::rotate(circle, youngest + 1, path.end());
  }
  for (auto next = path.rbegin(); next != path.rend(); ++next) {
    const Index blocker = is_circle && next == path.rbegin() ? kNone : blockers_[*next];
    ends_[*next] = blocker != kNone ? ends_[blocker] : *next;
    steps_[*next] = blocker != kNone ? steps_[blocker] + 1 : 0;
    blockers_in_order_.push_back(*node_at(*next));
  }
}

bool WaitGraph::is_bound(Node waiter) const {
  return blockers_[index_of(waiter)] != kNone && !actor(waiter).timed &&
         !processes_[waiter.process].snapshot->resource_of(actor(waiter))->holder.inferred;
}

// Every actor counts as stuck until all that it needs has been shown to go on. A scheduler needs only one of
// the actors on its carriers.
void WaitGraph::find_those_that_go_on() {
  needs_.assign(blockers_.size(), 0);
  std::vector<std::pair<Index, Index>> frees;  // the second needs the first
  for (std::uint32_t process = 0; process < processes_.size(); ++process) {
    const Snapshot& snapshot = *processes_[process].snapshot;
    std::map<std::uint64_t, Index> full_pools;
    for (const Load& load : snapshot.loads) {
      const auto mounted = lookups_[process].mounted.find(load.pool);
      if (mounted == lookups_[process].mounted.end() || mounted->second.size() < load.carriers) continue;
      const Index pool = full_pools[load.pool] = static_cast<Index>(needs_.size());
      needs_.push_back(1);
      for (const Node node : mounted->second) frees.emplace_back(index_of(node), pool);
    }
    for (Node node{process, 0}; node.actor < snapshot.actors.size(); ++node.actor) {
      const Actor& one = actor(node);
      const Index index = index_of(node);
      const auto need = [&](Index other) {
        frees.emplace_back(other, index);
        ++needs_[index];
      };
      if (one.moving) continue;
      if (is_bound(node)) need(blockers_[index]);
      if (one.activity != Activity::runnable && !one.is_task) continue;
      if (const auto pool = full_pools.find(one.pool); pool != full_pools.end()) need(pool->second);
    }
  }
  const auto needed = &std::pair<Index, Index>::first;
  if (!std::ranges::is_sorted(frees, {}, needed)) std::ranges::stable_sort(frees, {}, needed);
  std::vector<Index> going;
  for (const auto& [first, second] : frees) {
    if (needs_[first] == 0 && (going.empty() || going.back() != first)) going.push_back(first);
  }
  while (!going.empty()) {
    const Index index = going.back();
    going.pop_back();
    for (const auto& [first, second] : std::ranges::equal_range(frees, index, {}, needed)) {
      if (needs_[second] == 0) continue;
      if (--needs_[second] == 0) going.push_back(second);
    }
  }
}

bool WaitGraph::lacks_carrier(Node node) const {
  return can_never_go_on(node) && !(is_bound(node) && needs_[blockers_[index_of(node)]] > 0);
}

std::vector<std::vector<Node>> WaitGraph::find_deadlocks() const {
  constexpr std::size_t kMost = 8;
  std::vector<Node> starts;
  for (std::uint32_t process = 0; process < lookups_.size(); ++process) {
    for (const auto& [key, index] : lookups_[process].by_key) {
      if (can_never_go_on({process, index})) starts.push_back({process, index});
    }
  }
  std::ranges::sort(starts, {}, [&](Node node) {
    return std::tuple(actor(node).activity, actor(node).id, actor(node).key, node.process);
  });
  const auto awaited_by = [&](Node node) {
    return lacks_carrier(node) ? lookups_[node.process].mounted.at(actor(node).pool)
                               : std::vector{*blocker_of(node)};
  };
  std::vector<std::vector<Node>> deadlocks;
  std::set<Node> explained;
  for (Node at : starts) {
    // The first actor that a chain comes to twice is in a cycle.
    std::set<Node> path;
    while (!explained.contains(at) && path.insert(at).second) at = awaited_by(at).front();
    if (!explained.contains(at)) {
      std::vector<Node>& members = deadlocks.emplace_back(1, at);
      explained.insert(at);
      for (std::size_t next = 0; next < members.size(); ++next) {
        for (const Node awaited : awaited_by(members[next])) {
          if (explained.insert(awaited).second) members.push_back(awaited);
        }
      }
      if (deadlocks.size() == kMost) break;
    }
    explained.merge(path);
  }
  return deadlocks;
}

}  // namespace pintrace
