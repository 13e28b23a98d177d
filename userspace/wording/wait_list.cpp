#include <algorithm>
#include <map>
#include <unordered_set>

#include "wording/lists.hpp"
#include "wording/telling.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostOwners = 32;
// Stands for the carriers among the addresses of resources.
constexpr std::uint64_t kCarriers = 1;

class WaitLister {
 public:
  WaitLister(const Listing& listing, Dump& dump) : listing_(listing), dump_(dump) {
    for (const Finding& finding : listing.judgement.findings) {
      const auto* deadlock = finding.scene == &scene_ ? std::get_if<Deadlock>(&finding.detail) : nullptr;
      for (const Node member : deadlock != nullptr ? deadlock->members : std::vector<Node>()) {
        if (member.process == listing.process) in_cycle_.push_back(member.actor);
      }
    }
    is_in_cycle_.insert(in_cycle_.begin(), in_cycle_.end());
  }

  std::vector<std::uint32_t> list() && {
    list_free_carriers();
    for (std::uint32_t actor = 0; actor < snapshot_.actors.size(); ++actor) {
      if (const std::uint64_t resource = resource_of(actor)) waiters_[resource].push_back(actor);
    }
    const std::vector<std::uint64_t> order = order_resources();
    for (const std::uint64_t resource : order) add_waits_for(resource);
    for (const std::uint32_t actor : in_cycle_) add_owner(actor);
    for (const std::uint64_t resource : order) {
      if (const auto blocker = blocker_of(resource)) add_owner(*blocker);
    }
    if (dump_.diagnosis.verdict == Verdict::saturated) add_typical_runnable();
    return std::move(owners_);
  }

 private:
  [[nodiscard]] Node node_of(std::uint32_t actor) const { return {listing_.process, actor}; }
  [[nodiscard]] std::optional<std::uint32_t> own(std::optional<Node> node) const {
    return node && node->process == listing_.process ? std::optional(node->actor) : std::nullopt;
  }

  void list_free_carriers() {
    for (const CarrierState& carrier : snapshot_.carriers) {
      if (listing_.facts().evidence->held_carriers.contains(carrier.tid)) {
        on_held_carriers_.insert(carrier.mounted);
        continue;
      }
      const auto mounted = graph_.find(listing_.process, carrier.mounted);
      dump_.free_carriers.push_back(
          {{carrier.tid, carrier.name}, mounted ? std::optional(name_in(scene_, *mounted)) : std::nullopt});
    }
    std::ranges::stable_sort(dump_.free_carriers, {},
                             [](const FreeCarrier& free) { return free.os_thread.tid; });
  }

  // 0 if its wait is not listed. A thread that is about to get a carrier is nobody's victim.
  [[nodiscard]] std::uint64_t resource_of(std::uint32_t index) const {
    const Actor& actor = snapshot_.actors[index];
    const Verdict verdict = dump_.diagnosis.verdict;
    if (actor.activity == Activity::runnable)
      return verdict > Verdict::held && !is_undecided(verdict) ? kCarriers : 0;
    if (!is_in_cycle_.contains(index)) return is_owned(actor.kind) ? actor.resource : 0;
    return graph_.lacks_carrier(node_of(index)) ? kCarriers : actor.resource;
  }

  [[nodiscard]] std::optional<std::uint32_t> blocker_of(std::uint64_t resource) const {
    return resource != kCarriers ? own(graph_.blocker_of(node_of(waiters_.at(resource).front())))
                                 : std::nullopt;
  }

  // Along the chains from the carriers and the deadlocks, and then by the number of victims.
  [[nodiscard]] std::vector<std::uint64_t> order_resources() const {
    std::vector<std::uint64_t> order;
    std::unordered_set<std::uint64_t> seen{0};
    const auto follow = [&](std::optional<std::uint32_t> actor) {
      for (; actor && seen.insert(resource_of(*actor)).second; actor = blocker_of(order.back()))
        order.push_back(resource_of(*actor));
    };
    for (const CarrierState& carrier : snapshot_.carriers)
      follow(own(graph_.find(listing_.process, carrier.mounted)));
    for (const std::uint32_t actor : in_cycle_) follow(actor);
    const auto chained = std::ssize(order);
    for (const auto& [resource, waiters] : waiters_) {
      if (!seen.contains(resource)) order.push_back(resource);
    }
    std::ranges::stable_sort(order.begin() + chained, order.end(), std::greater<>(),
                             [&](std::uint64_t resource) { return waiters_.at(resource).size(); });
    return order;
  }

  void add_waits_for(std::uint64_t resource) {
    std::vector<std::uint32_t>& waiters = waiters_.at(resource);
    std::ranges::stable_sort(waiters, {}, [&](std::uint32_t actor) {
      return std::pair(snapshot_.actors[actor].activity, snapshot_.actors[actor].id);
    });
    WaitGroup& group = dump_.waits.emplace_back();
    group.resource.name = "carrier";
    if (resource != kCarriers) group.resource = awaited_by(scene_, node_of(waiters.front()));
    group.waiters.reserve(waiters.size());
    for (const std::uint32_t actor : waiters) {
      group.waiters.push_back({name_in(scene_, node_of(actor)),
                               snapshot_.actors[actor].timed && resource != kCarriers,
                               graph_.can_never_go_on(node_of(actor))});
    }
  }

  void add_owner(std::uint32_t index) {
    if (dump_.holders.size() == kMostOwners || std::ranges::count(owners_, index) != 0) return;
    owners_.push_back(index);
    const Actor& actor = snapshot_.actors[index];
    // Those have their stacks among the pins.
    if (on_held_carriers_.contains(actor.key)) return;
    dump_.holders.push_back({snapshot_.name_of(actor), actor.activity, snapshot_.places[actor.place]->stack,
                             snapshot_.monitors_of(actor)});
  }

  void add_typical_runnable() {
    const std::vector<Cluster>& clusters = scene_.clustering(listing_.process).clusters();
    const auto size_of = [](const Cluster& cluster) {
      return cluster.purpose.kind == WaitKind::carrier && cluster.site != 0 ? cluster.members.size() : 0;
    };
    const auto largest = std::ranges::max_element(clusters, {}, size_of);
    if (largest != clusters.end() && size_of(*largest) > 0) add_owner(largest->members.front());
  }

  const Listing& listing_;
  Dump& dump_;
  const Scene& scene_ = listing_.scene;
  const WaitGraph& graph_ = scene_.graph();
  const Snapshot& snapshot_ = listing_.snapshot();
  std::vector<std::uint32_t> in_cycle_;
  std::unordered_set<std::uint32_t> is_in_cycle_;
  std::unordered_set<ActorKey> on_held_carriers_;
  std::map<std::uint64_t, std::vector<std::uint32_t>> waiters_;  // by resource
  std::vector<std::uint32_t> owners_;
};

}  // namespace

std::vector<std::uint32_t> list_waits(const Listing& listing, Dump& dump) {
  return WaitLister(listing, dump).list();
}

}  // namespace pintrace
