#include "session/listing.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace pintrace {
namespace {

using Index = WaitGraph::Index;

constexpr std::size_t kMostOwners = 32;
// Stands for the carriers among the addresses of resources.
constexpr std::uint64_t kCarriers = 1;

class Lister {
 public:
  explicit Lister(const Listing& listing) : listing_(listing) {}

  std::vector<Index> list() && {
    const std::vector<Index>& cycle = listing_.cycle;
    for (Index index = 0; index < census_.threads.size(); ++index) {
      if (const std::uint64_t resource = awaited_by(index)) groups_[resource].push_back(index);
    }
    const std::vector<std::uint64_t> order = order_groups(cycle);
    dump_.waits.reserve(order.size());
    for (const std::uint64_t resource : order) add_group(resource);
    // A wait for another's work under a lock is the mistake, not the wait for that lock.
    if (!cycle.empty()) {
      const Index start = *std::ranges::min_element(cycle, {}, [&](Index index) {
        return std::tuple(at(index).activity != Activity::mounted || !goes_through_carriers(),
                          is_owned(at(index).kind), at(index).activity, at(index).id);
      });
      listing_.names.want(start, evidence_.in_cycle.emplace());
    }
    dump_.holders.reserve(kMostOwners);
    for (const Index index : cycle) add_owner(index);
    for (const std::uint64_t resource : order) {
      if (const auto blocker = blocker_of(resource)) add_owner(*blocker);
    }
    if (dump_.diagnosis.verdict == Verdict::saturated) add_typical_runnable();
    return std::move(owners_);
  }

 private:
  [[nodiscard]] const ThreadState& at(Index index) const { return census_.threads[index]; }
  [[nodiscard]] bool goes_through_carriers() const {
    return std::ranges::any_of(listing_.cycle,
                               [&](Index index) { return at(index).activity == Activity::runnable; });
  }

  // A thread that is about to get a carrier is nobody's victim.
  [[nodiscard]] std::uint64_t awaited_by(Index index) const {
    if (at(index).activity != Activity::runnable)
      return is_owned(at(index).kind) || in_cycle_.contains(index) ? at(index).resource : 0;
    const Verdict verdict = dump_.diagnosis.verdict;
    return (verdict != Verdict::healthy && verdict != Verdict::unknown) || evidence_.missed_wake_up
               ? kCarriers
               : 0;
  }

  [[nodiscard]] std::optional<Index> blocker_of(std::uint64_t resource) const {
    const auto holder = graph_.holder_of(resource);
    return holder ? holder : graph_.next_in_line(resource);
  }

  // Along the chains from the carriers and the deadlock, and then by the number of victims.
  [[nodiscard]] std::vector<std::uint64_t> order_groups(const std::vector<Index>& cycle) const {
    std::vector<std::uint64_t> order;
    std::unordered_set<std::uint64_t> seen{0};
    const auto follow = [&](std::optional<Index> thread) {
      while (thread && seen.insert(awaited_by(*thread)).second) {
        order.push_back(awaited_by(*thread));
        thread = blocker_of(order.back());
      }
    };
    for (const CarrierState& carrier : census_.carriers) follow(graph_.find(carrier.mounted));
    for (const Index index : cycle) follow(index);
    const auto chained = std::ssize(order);
    for (const auto& [resource, waiters] : groups_) {
      if (!seen.contains(resource)) order.push_back(resource);
    }
    std::stable_sort(order.begin() + chained, order.end(), [&](std::uint64_t left, std::uint64_t right) {
      return groups_.at(left).size() > groups_.at(right).size();
    });
    return order;
  }

  void add_group(std::uint64_t address) {
    WaitGroup& group = dump_.waits.emplace_back();
    std::vector<Index>& waiters = groups_.at(address);
    std::ranges::stable_sort(waiters, {},
                             [&](Index index) { return std::pair(at(index).activity, at(index).id); });
    group.resource.name = "carrier";
    if (address != kCarriers) listing_.describe(at(waiters.front()), group.resource);
    group.waiters.reserve(waiters.size());
    for (const Index index : waiters) {
      Waiter& waiter =
          group.waiters.emplace_back(Waiter{{at(index).id, {}}, at(index).timed, graph_.is_stuck(index)});
      if (listing_.names_all_waiters) listing_.names.want(index, waiter.thread);
      if (at(index).activity == Activity::mounted || at(index).holds_loop)
        listing_.inspection.mounted_waits[at(index).id] = dump_.waits.size() - 1;
    }
  }

  void add_owner(Index index) {
    if (dump_.holders.size() == kMostOwners || std::ranges::count(owners_, index) != 0) return;
    owners_.push_back(index);
    if (listing_.pinned.contains(at(index).key)) return;
    ThreadView& view = dump_.holders.emplace_back();
    view.activity = at(index).activity;
    view.stack = census_.places[at(index).place]->stack;
    view.held_monitors = listing_.monitors_of(at(index));
    listing_.names.want(index, view.thread);
  }

  void add_typical_runnable() {
    const auto size_of = [](const Cluster& cluster) {
      return cluster.purpose.kind == WaitKind::carrier && cluster.site != 0 ? cluster.members.size() : 0;
    };
    const auto largest = std::ranges::max_element(listing_.look.clusters, {}, size_of);
    if (largest != listing_.look.clusters.end() && size_of(*largest) > 0) add_owner(largest->members.front());
  }

  const Listing& listing_;
  const Census& census_ = listing_.look.census;
  const WaitGraph& graph_ = listing_.graph;
  Dump& dump_ = listing_.inspection.dump;
  Evidence& evidence_ = listing_.inspection.evidence;
  std::unordered_set<Index> in_cycle_{listing_.cycle.begin(), listing_.cycle.end()};
  std::map<std::uint64_t, std::vector<Index>> groups_;
  std::vector<Index> owners_;
};

}  // namespace

void Listing::describe(const ThreadState& thread, Resource& resource) const {
  const ResourceState* state = look.resource_of(thread);
  if (state == nullptr) return;
  resource.kind = state->kind;
  resource.name = state->name;
  resource.address = is_owned(state->kind) ? thread.resource : 0;
  resource.holder = state->ended_holder;
  resource.is_queued = state->is_queued;
  resource.holder_has_ended = state->ended_holder.has_value();
  if (const auto holder = graph.holder_of(thread.resource)) names.want(*holder, resource.holder.emplace());
  if (const auto next = graph.next_in_line(thread.resource))
    names.want(*next, resource.next_in_line.emplace());
}

std::vector<HeldMonitor> Listing::monitors_of(const ThreadState& thread) const {
  const auto exact = look.census.monitors.find(thread.key);
  return exact != look.census.monitors.end() ? exact->second : look.census.places[thread.place]->monitors;
}

std::vector<WaitGraph::Index> list_waits(const Listing& listing) { return Lister(listing).list(); }

}  // namespace pintrace
