#include "diagnosis/findings/chains.hpp"

#include <algorithm>

#include "analysis/events/sites.hpp"
#include "analysis/frames/blame.hpp"
#include "base/mixed_hash.hpp"
#include "runtimes/catalog/catalog.hpp"

namespace pintrace {
namespace {

std::optional<Node> mounted_node_of(const Scene& scene, std::uint32_t process, const Event& hold) {
  for (const CarrierState& carrier : scene.snapshot(process).carriers) {
    const auto node = scene.graph().find(process, carrier.mounted);
    if (node && scene.actor(*node).id == hold.thread.id) return node;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Link> follow_owners(const Scene& scene, Node start) {
  const WaitGraph& graph = scene.graph();
  std::vector<Link> chain;
  std::set<Node> seen;
  for (std::optional<Node> at = start; at && seen.insert(*at).second; at = graph.blocker_of(*at)) {
    const Actor& actor = scene.actor(*at);
    Link link{*at};
    if (!chain.empty()) {
      const Node waiter = chain.back().node;
      link.tie = is_owned(scene.actor(waiter).kind) ? Link::Tie::holds : Link::Tie::completes;
      link.inferred = scene.snapshot(waiter.process).resource_of(scene.actor(waiter))->holder.inferred;
    }
    const bool leads_on = actor.resource != 0 && (is_owned(actor.kind) || graph.can_never_go_on(*at));
    link.wait = actor.activity == Activity::runnable || graph.lacks_carrier(*at) ? Link::Wait::carrier
                : leads_on                                                       ? Link::Wait::resource
                                                                                 : Link::Wait::none;
    chain.push_back(link);
    if (link.wait != Link::Wait::resource) break;
  }
  return chain;
}

std::uint64_t token_of(const Scene& scene, Node node) {
  const std::uint64_t site = scene.cluster_of(node).site;
  return mixed_hash(mixed_hash(node.process, site), site != 0 ? 0 : scene.actor(node).key);
}

void involve(Finding& finding, std::span<const Link> chain) {
  for (const Link& link : chain) finding.involved.insert(token_of(*finding.scene, link.node));
}

void blame_hold(Finding& finding, const Event& hold) {
  finding.line = {.hold = &hold};
  if (const auto depth = blame_of(hold).depth) finding.line.frame = hold.stack->frames[*depth];
  finding.advice = Advice::of_hold;
  finding.advised_hold = &hold;
}

void blame_actor(Finding& finding, const Case& of, Node node, std::optional<Node> waiter) {
  const Scene& scene = *finding.scene;
  const Event* hold = of.all_facts[node.process].hold_of(scene.actor(node));
  if (hold != nullptr) return blame_hold(finding, *hold);
  int from = 0;
  for (const HeldMonitor& held : scene.snapshot(node.process).monitors_of(scene.actor(node))) {
    if (waiter && held.address == scene.actor(*waiter).resource) from = std::max(held.depth, 0);
  }
  finding.line = {.actor = node};
  const Stack& stack = scene.stack_of(node);
  if (const auto depth = own_frame_from(stack, static_cast<std::size_t>(from)))
    finding.line.frame = stack.frames[*depth];
}

HoldCause blame_worst_hold(Finding& finding, const Case& of) {
  const ProcessFacts& facts = of.facts();
  const SchedulerKind kind = finding.schedulers->kind;
  HoldCause cause;
  const auto recent =
      std::ranges::find(facts.recent, kind, [](const RecentSite& site) { return site.example.scheduler; });
  if (recent != facts.recent.end()) cause.recent = &*recent;
  for (const Event& hold : facts.holds) {
    if (hold.scheduler != kind ||
        (cause.recent != nullptr && site_hash(hold) != site_hash(cause.recent->example)))
      continue;
    if (cause.open == nullptr || hold.duration > cause.open->duration) cause.open = &hold;
  }
  if (cause.open == nullptr) {
    if (cause.recent != nullptr) blame_hold(finding, cause.recent->example);
    return cause;
  }

  const Event& hold = *cause.open;
  cause.alike = static_cast<std::size_t>(std::ranges::count(facts.holds, site_hash(hold), site_hash)) - 1;
  const auto start = mounted_node_of(*finding.scene, of.process, hold);
  // The event of a wait for the GIL has the stack of its owner already.
  if (start && hold.operation != Operation::gil) finding.chain = follow_owners(*finding.scene, *start);
  if (finding.chain.size() < 2) {
    finding.chain.clear();
    blame_hold(finding, hold);
    return cause;
  }
  // A loop should not wait for a lock at all, whatever its owner does.
  if (descriptor_of(kind).is_loop) blame_hold(finding, hold);
  blame_actor(finding, of, finding.chain.back().node, finding.chain.rbegin()[1].node);
  return cause;
}

void involve_held_carriers(Finding& finding, const Case& of) {
  const Scene& scene = *finding.scene;
  for (const CarrierState& carrier : scene.snapshot(of.process).carriers) {
    const auto node = scene.graph().find(of.process, carrier.mounted);
    if (!node || !finding.schedulers->pools.contains(carrier.pool) ||
        !of.evidence().held_carriers.contains(carrier.tid))
      continue;
    finding.involved.insert(token_of(scene, *node));
    finding.involved.insert(token_of(scene, scene.graph().end_of_chain(*node)));
  }
}

}  // namespace pintrace
