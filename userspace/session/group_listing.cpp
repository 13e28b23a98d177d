#include <numeric>

#include "base/top_of.hpp"
#include "session/listing.hpp"

namespace pintrace {
namespace {

// The threads that the verdict is about, for each cluster that has any, and the order of those clusters.
struct Leaders {
  std::vector<std::size_t> clusters;
  std::map<std::size_t, std::vector<std::uint32_t>> threads;

  void add(const Look& look, std::size_t thread) {
    std::vector<std::uint32_t>& known = threads[look.cluster_numbers[thread]];
    if (known.empty()) clusters.push_back(look.cluster_numbers[thread]);
    if (std::ranges::count(known, thread) == 0) known.push_back(static_cast<std::uint32_t>(thread));
  }
};

void fill_group(const Listing& listing, const Cluster& cluster, std::vector<std::uint32_t> named,
                Group& group) {
  const Look& look = listing.look;
  for (const std::uint32_t member : top_of(cluster.members, Group::kMostNamed)) {
    if (named.size() < Group::kMostNamed && std::ranges::count(named, member) == 0) named.push_back(member);
  }
  const ThreadState& first = look.census.threads[named.front()];
  group.count = cluster.members.size();
  group.threads.resize(named.size());
  for (std::size_t next = 0; next < named.size(); ++next)
    listing.names.want(named[next], group.threads[next]);
  group.waits_for.kind = cluster.purpose.kind;
  group.waits_for.name = cluster.purpose.name;
  // Of threads that each have a thing of their own, only one that the verdict is about shows its holder.
  const bool is_about_one =
      cluster.resource != 0 ||
      (listing.jam != nullptr && std::ranges::count(listing.jam->chain, named.front(), &Link::thread) != 0);
  if (is_about_one && cluster.purpose.kind == first.kind && first.kind != WaitKind::carrier)
    listing.describe(first, group.waits_for);
  group.idle = cluster.purpose.idle;
  group.moving = cluster.moving;
  group.stack = look.census.places[first.place]->stack;
  group.held_monitors = listing.monitors_of(first);
  for (const std::uint32_t member : cluster.members) {
    const Descriptor* descriptor = look.descriptor_of(look.census.threads[member]);
    if (descriptor == nullptr || !descriptor->silence) break;
    group.silence = std::min(group.silence.value_or(Nanos::max()), *descriptor->silence);
  }
}

}  // namespace

void list_groups(const Listing& listing, const std::vector<WaitGraph::Index>& owners) {
  const Look& look = listing.look;
  Leaders leaders;
  for (const Link& link : listing.jam != nullptr ? listing.jam->chain : std::vector<Link>())
    leaders.add(look, link.thread);
  for (const WaitGraph::Index index : top_of(listing.cycle, 32)) leaders.add(look, index);
  const std::vector<std::size_t> chained = leaders.clusters;
  for (const WaitGraph::Index index : owners) leaders.add(look, index);

  std::vector<std::size_t> order(look.clusters.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) {
    const Cluster& cluster = look.clusters[index];
    return std::tuple(std::ranges::find(chained, index) - chained.begin(), cluster.purpose.idle,
                      cluster.purpose.kind == WaitKind::running, -std::ssize(cluster.members),
                      look.census.threads[cluster.members.front()].id);
  });
  std::vector<Group>& groups = listing.inspection.dump.groups;
  groups.resize(order.size());
  for (std::size_t next = 0; next < order.size(); ++next) {
    const auto named = leaders.threads.find(order[next]);
    fill_group(listing, look.clusters[order[next]],
               named != leaders.threads.end() ? named->second : std::vector<std::uint32_t>(), groups[next]);
  }
  if (listing.jam == nullptr) return;
  const Jam& jam = *listing.jam;
  JamEvidence& evidence = listing.inspection.evidence.jam.emplace(
      JamEvidence{jam.waiting, jam.has_backlog, look.census.threads[jam.chain.back().thread].timed, {}});
  for (const Link& link : jam.chain) {
    const auto group = static_cast<std::size_t>(std::ranges::find(order, link.cluster) - order.begin());
    evidence.chain.push_back({link.tie, group, look.census.threads[link.thread].is_task});
    // A thread that sleeps with what others wait for does not wait for work.
    groups[group].idle = false;
  }
}

}  // namespace pintrace
