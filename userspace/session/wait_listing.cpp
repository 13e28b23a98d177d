#include "session/wait_listing.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "analysis/blame.hpp"

namespace pintrace {
namespace {

using Index = WaitGraph::Index;

constexpr std::size_t kMostOwners = 32;
// Stands for the carriers among the addresses of resources.
constexpr std::uint64_t kCarriers = 1;

class Lister {
 public:
  Lister(ThreadReader& reader, const Census& census, const WaitGraph& graph,
         const std::set<ThreadKey>& pinned, Inspection& inspection)
      : reader_(reader), census_(census), graph_(graph), pinned_(pinned), inspection_(inspection) {}

  void list(const std::vector<Index>& cycle) {
    for (Index index = 0; index < census_.threads.size(); ++index) {
      if (const std::uint64_t resource = awaited_by(index)) groups_[resource].push_back(index);
    }
    const std::vector<std::uint64_t> order = order_groups(cycle);
    read_names(order);
    for (const std::uint64_t resource : order) add_group(resource);
    if (!cycle.empty())
      evidence_.in_cycle =
          name_of(*std::ranges::min_element(cycle, {}, [&](Index index) { return at(index).activity; }));
    for (const Index index : cycle) add_owner(index);
    for (const std::uint64_t resource : order) {
      if (const auto blocker = blocker_of(resource)) add_owner(*blocker);
    }
    if (dump_.diagnosis.verdict == Verdict::saturated) evidence_.queued = add_typical_runnable();
  }

 private:
  [[nodiscard]] const ThreadState& at(Index index) const { return census_.threads[index]; }
  [[nodiscard]] ThreadName name_of(Index index) const { return {at(index).id, names_[index]}; }

  // A thread that is about to get a carrier is nobody's victim.
  [[nodiscard]] std::uint64_t awaited_by(Index index) const {
    if (at(index).activity != Activity::runnable) return at(index).resource;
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

  // In the order of the census, which is that of memory.
  void read_names(const std::vector<std::uint64_t>& resources) {
    std::vector<bool> wanted(census_.threads.size());
    for (const std::uint64_t resource : resources) {
      for (const Index index : groups_.at(resource)) wanted[index] = true;
      if (const auto blocker = blocker_of(resource)) wanted[*blocker] = true;
    }
    std::vector<const ThreadState*> threads;
    for (Index index = 0; index < wanted.size(); ++index) {
      if (wanted[index]) threads.push_back(&at(index));
    }
    std::vector<std::string> names = reader_.read_names(threads);
    names_.resize(wanted.size());
    for (std::size_t next = 0; next < threads.size(); ++next)
      names_[static_cast<Index>(threads[next] - census_.threads.data())] = std::move(names[next]);
  }

  void add_group(std::uint64_t address) {
    WaitGroup& group = dump_.waits.emplace_back();
    Resource& resource = group.resource;
    resource.name = "carrier";
    if (const auto state = census_.resources.find(address); state != census_.resources.end()) {
      resource = {state->second.kind, state->second.name, address, {}, {}};
      if (const auto holder = graph_.holder_of(address)) resource.holder = name_of(*holder);
      if (const auto next = graph_.next_in_line(address)) resource.next_in_line = name_of(*next);
    }
    std::vector<Index>& waiters = groups_.at(address);
    std::ranges::sort(waiters, {}, [&](Index index) { return std::pair(at(index).activity, at(index).id); });
    group.waiters.reserve(waiters.size());
    for (const Index index : waiters) {
      group.waiters.push_back({name_of(index), at(index).timed, graph_.is_stuck(index)});
      if (at(index).activity == Activity::mounted)
        inspection_.mounted_waits[at(index).id] = dump_.waits.size() - 1;
    }
  }

  ThreadView view_of(Index index) {
    ThreadView view{name_of(index), at(index).activity, {}, {}};
    reader_.read_stack(at(index), view);
    return view;
  }

  void add_owner(Index index) {
    if (dump_.holders.size() < kMostOwners && shown_.insert(index).second && !pinned_.contains(at(index).key))
      dump_.holders.push_back(view_of(index));
  }

  // One of those that stand at the site where most of a sample of the queued threads do.
  std::optional<ThreadName> add_typical_runnable() {
    constexpr std::size_t kSampled = 32;
    const std::vector<Index>& queued = groups_[kCarriers];
    std::map<std::pair<std::string, int>, std::vector<ThreadView>> by_site;
    for (std::size_t next = 0; next < queued.size(); next += queued.size() / kSampled + 1) {
      ThreadView view = view_of(queued[next]);
      const auto site = own_frame_from(*view.stack);
      if (!site || view.stack->truncated) continue;
      const Frame frame = view.stack->frames[*site];
      by_site[{frame.function, frame.line}].push_back(std::move(view));
    }
    const auto most =
        std::ranges::max_element(by_site, {}, [](const auto& entry) { return entry.second.size(); });
    if (most == by_site.end()) return std::nullopt;
    return dump_.holders.emplace_back(std::move(most->second.front())).thread;
  }

  ThreadReader& reader_;
  const Census& census_;
  const WaitGraph& graph_;
  const std::set<ThreadKey>& pinned_;
  Inspection& inspection_;
  Dump& dump_ = inspection_.dump;
  Evidence& evidence_ = inspection_.evidence;
  std::map<std::uint64_t, std::vector<Index>> groups_;
  std::vector<std::string> names_;  // by index, for those that are shown
  std::unordered_set<Index> shown_;
};

}  // namespace

void list_waits(ThreadReader& reader, const Census& census, const WaitGraph& graph,
                const std::vector<WaitGraph::Index>& cycle, const std::set<ThreadKey>& pinned,
                Inspection& inspection) {
  Lister(reader, census, graph, pinned, inspection).list(cycle);
}

}  // namespace pintrace
