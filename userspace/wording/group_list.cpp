#include <algorithm>
#include <numeric>

#include "analysis/frames/blame.hpp"
#include "base/top_of.hpp"
#include "wording/lists.hpp"
#include "wording/telling.hpp"

namespace pintrace {
namespace {

// What the findings say of one cluster.
struct Role {
  std::size_t rank = SIZE_MAX;         // among the clusters that their chains run through
  std::vector<std::uint32_t> named{};  // the actors that they are about
  bool is_cause = false;
  bool is_in_jam = false;
  bool takes_turns = false;
};

class GroupLister {
 public:
  explicit GroupLister(const Listing& listing) : listing_(listing) {}

  std::vector<Group> list(const std::vector<std::uint32_t>& owners) {
    for (const Finding& finding : listing_.judgement.findings) note(finding);
    for (const std::uint32_t owner : owners) name(owner);
    std::vector<std::uint32_t> order(roles_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::uint32_t number) {
      const Cluster& cluster = sorted_.clusters()[number];
      return std::tuple(roles_[number].rank, scene_.progress(listing_.process, number).idle,
                        cluster.purpose.kind == WaitKind::running, -std::ssize(cluster.members));
    });
    for (const std::uint32_t number : order) add_group(number);
    return std::move(groups_);
  }

 private:
  Role& name(std::uint32_t actor) {
    Role& role = roles_[sorted_.number_of(actor)];
    if (role.named.size() < Group::kMostNamed && std::ranges::count(role.named, actor) == 0)
      role.named.push_back(actor);
    return role;
  }

  void note(const Finding& finding) {
    const Jam* jam = std::get_if<Jam>(&finding.detail);
    const Deadlock* deadlock = std::get_if<Deadlock>(&finding.detail);
    if (finding.scene != &scene_) return;
    const auto lead = [&](Node node, bool is_cause) {
      if (node.process != listing_.process) return;
      Role& role = name(node.actor);
      role.is_cause |= is_cause;
      role.is_in_jam |= jam != nullptr;
      if ((jam != nullptr || deadlock != nullptr) && role.rank == SIZE_MAX) role.rank = ranked_++;
    };
    for (const Link& link : finding.chain) lead(link.node, jam == nullptr);
    if (finding.line.actor) lead(*finding.line.actor, true);
    for (const Node member : deadlock != nullptr ? deadlock->members : std::vector<Node>())
      lead(member, false);
    if (finding.verdict != Verdict::contended || finding.process != listing_.process) return;
    for (const std::uint32_t number : jam->clusters) roles_[number].takes_turns = true;
  }

  void add_group(std::uint32_t number) {
    const Cluster& cluster = sorted_.clusters()[number];
    const ClusterMotion& progress = scene_.progress(listing_.process, number);
    const Role& role = roles_[number];
    for (const std::uint32_t member : top_of(cluster.members, Group::kMostNamed)) name(member);
    const Node first{listing_.process, role.named.front()};
    const Position position = position_of(listing_.judgement.facts, scene_, first);
    Group group;
    group.count = cluster.members.size();
    for (const std::uint32_t actor : role.named)
      group.threads.push_back(name_in(scene_, {listing_.process, actor}));
    // Of threads that each wait for a thing of their own, the group shows no holder.
    group.waits_for = awaited_by(scene_, first);
    if (cluster.resource == 0) group.waits_for = {cluster.purpose.kind, cluster.purpose.name, 0, {}, {}};
    // A thread that sleeps with what others wait for does not wait for work.
    group.idle = progress.idle && !role.is_in_jam;
    group.moving = progress.moving || role.takes_turns;
    group.is_cause = role.is_cause;
    group.silence = silence_of(listing_.snapshot(), cluster);
    add_age(group, cluster);
    if (const auto depth = own_frame_from(*position.stack)) group.blame = position.stack->frames[*depth];
    group.stack = position.stack;
    group.held_monitors = *position.monitors;
    const bool has_stack_of_hold = position.stack.get() != &scene_.stack_of(first);
    if (!has_stack_of_hold || !join_alike(group)) groups_.push_back(std::move(group));
  }

  void add_age(Group& group, const Cluster& cluster) const {
    const Nanos watched = listing_.facts().evidence->watched();
    for (const std::uint32_t member : cluster.members) {
      const Node node{listing_.process, member};
      const Nanos age = scene_.age_of(node) + (scene_.has_moved(node) ? Nanos() : watched);
      if (age <= group.age.value_or(Nanos()) || scene_.actor(node).kind == WaitKind::running) continue;
      group.age = age;
      // A trace dates a wait without an OS thread by the first check that saw it.
      group.age_is_lower_bound = scene_.age_of(node) == Nanos() ||
                                 (!listing_.facts().evidence->is_brief && scene_.actor(node).own_tid == 0);
      group.timeout =
          scene_.actor(node).timeout > Nanos() ? std::optional(scene_.actor(node).timeout) : std::nullopt;
    }
  }

  // A thread whose stack came from its hold is alone in its cluster. Returns whether another group is like
  // it.
  bool join_alike(const Group& group) {
    const auto alike = std::ranges::find_if(groups_, [&](const Group& earlier) {
      const ResourceView &ours = group.waits_for, &theirs = earlier.waits_for;
      return ours.kind == theirs.kind && ours.name == theirs.name && ours.address == theirs.address &&
             *earlier.stack == *group.stack;
    });
    if (alike == groups_.end()) return false;
    alike->count += group.count;
    alike->is_cause |= group.is_cause;
    if (alike->threads.size() < Group::kMostNamed) alike->threads.push_back(group.threads.front());
    return true;
  }

  const Listing& listing_;
  const Scene& scene_ = listing_.scene;
  const Clustering& sorted_ = scene_.clustering(listing_.process);
  std::vector<Role> roles_{sorted_.clusters().size()};
  std::size_t ranked_ = 0;
  std::vector<Group> groups_;
};

}  // namespace

std::optional<Nanos> silence_of(const Snapshot& snapshot, const Cluster& cluster) {
  std::optional<Nanos> silence;
  for (const std::uint32_t member : cluster.members) {
    const Descriptor* descriptor = snapshot.descriptor_of(snapshot.actors[member]);
    if (descriptor == nullptr || !descriptor->silence) break;
    silence = std::min(silence.value_or(Nanos::max()), *descriptor->silence);
  }
  return silence;
}

std::vector<Group> list_groups(const Listing& listing, const std::vector<std::uint32_t>& owners) {
  return GroupLister(listing).list(owners);
}

}  // namespace pintrace
