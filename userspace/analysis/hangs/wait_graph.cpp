#include "analysis/hangs/wait_graph.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace pintrace {

WaitGraph::WaitGraph(const Census& census) : census_(census), stuck_(census.threads.size(), true) {
  std::unordered_set<ThreadKey> wanted;
  for (const auto& [address, resource] : census.resources) wanted.insert(resource.holder);
  for (const CarrierState& carrier : census.carriers) wanted.insert(carrier.mounted);
  for (Index index = 0; index < census.threads.size(); ++index) {
    const ThreadState& thread = census.threads[index];
    if (wanted.contains(thread.key)) by_key_.emplace(thread.key, index);
    if (thread.resource != 0 && thread.activity == Activity::runnable) woken_.emplace(thread.resource, index);
  }
  find_stuck();
}

std::optional<WaitGraph::Index> WaitGraph::find(ThreadKey key) const {
  const auto found = by_key_.find(key);
  return found != by_key_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<WaitGraph::Index> WaitGraph::holder_of(std::uint64_t resource) const {
  const auto found = census_.resources.find(resource);
  return found != census_.resources.end() ? find(found->second.holder) : std::nullopt;
}

std::optional<WaitGraph::Index> WaitGraph::next_in_line(std::uint64_t resource) const {
  const auto state = census_.resources.find(resource);
  const auto woken = woken_.find(resource);
  if (state == census_.resources.end() || !state->second.free || woken == woken_.end()) return std::nullopt;
  return woken->second;
}

std::optional<WaitGraph::Index> WaitGraph::blocker_of(Index thread) const {
  // A monitor's wait set waits for neither.
  if (census_.threads[thread].kind == WaitKind::condition) return std::nullopt;
  const std::uint64_t resource = census_.threads[thread].resource;
  const auto holder = holder_of(resource);
  return holder ? holder : next_in_line(resource);
}

std::vector<WaitGraph::Index> WaitGraph::mounted_in(std::uint64_t pool) const {
  std::vector<Index> mounted;
  for (const CarrierState& carrier : census_.carriers) {
    const auto thread = carrier.pool == pool ? find(carrier.mounted) : std::nullopt;
    if (thread && census_.threads[*thread].activity == Activity::mounted) mounted.push_back(*thread);
  }
  return mounted;
}

// Every thread counts as stuck until something shows that it can go on.
void WaitGraph::find_stuck() {
  const Index count = stuck_.size();
  // The nodes after the threads stand for the schedulers' carriers.
  std::map<std::uint64_t, Index> pools;
  std::vector<std::pair<Index, Index>> frees;  // the second can go on if the first can
  std::vector<Index> going;
  for (const Load& load : census_.loads) {
    const Index node = pools.emplace(load.pool, count + pools.size()).first->second;
    const std::vector<Index> mounted = mounted_in(load.pool);
    for (const Index thread : mounted) frees.emplace_back(thread, node);
    if (mounted.empty() || mounted.size() < load.carriers) going.push_back(node);
  }
  for (Index index = 0; index < count; ++index) {
    const ThreadState& thread = census_.threads[index];
    std::optional<Index> awaited;
    if (thread.activity != Activity::runnable) {
      awaited = thread.timed ? std::nullopt : blocker_of(index);
    } else if (const auto pool = pools.find(thread.pool); pool != pools.end()) {
      awaited = pool->second;
    }
    if (awaited && !thread.moving) {
      frees.emplace_back(*awaited, index);
    } else {
      going.push_back(index);
    }
  }
  if (!std::ranges::is_sorted(frees)) std::ranges::stable_sort(frees, {}, &std::pair<Index, Index>::first);
  stuck_.resize(count + pools.size(), true);
  while (!going.empty()) {
    const Index node = going.back();
    going.pop_back();
    if (!stuck_[node]) continue;
    stuck_[node] = false;
    for (const auto& edge : std::ranges::equal_range(frees, node, {}, &std::pair<Index, Index>::first))
      going.push_back(edge.second);
  }
  stuck_.resize(count);
}

std::vector<WaitGraph::Index> WaitGraph::find_deadlock() const {
  const auto rank_of = [&](Index at) {
    return std::pair(census_.threads[at].activity, census_.threads[at].id);
  };
  std::optional<Index> start;
  for (Index index = 0; index < stuck_.size(); ++index) {
    if (stuck_[index] && (!start || rank_of(index) < rank_of(*start))) start = index;
  }
  if (!start) return {};
  // Mere victims are passed over: the first thread that the chain comes to twice is in the cycle.
  const auto step = [&](Index at) {
    const ThreadState& thread = census_.threads[at];
    return thread.activity == Activity::runnable ? mounted_in(thread.pool)
                                                 : std::vector{blocker_of(at).value()};
  };
  std::unordered_set<Index> seen;
  while (seen.insert(*start).second) start = step(*start).front();
  seen = {*start};
  std::vector<Index> members{*start};
  for (std::size_t next = 0; next < members.size(); ++next) {
    for (const Index blocker : step(members[next])) {
      if (seen.insert(blocker).second) members.push_back(blocker);
    }
  }
  return members;
}

}  // namespace pintrace
