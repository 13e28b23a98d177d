// A cycle of waits without timeouts.
#include <algorithm>
#include <tuple>

#include "diagnosis/findings/chains.hpp"

namespace pintrace {
namespace {

bool is_lock(WaitKind kind) { return kind == WaitKind::monitor || kind == WaitKind::lock; }

// The story starts at a carrier if it is about them. Otherwise, a wait for another's work under a lock is the
// mistake, and not the wait for that lock.
Node start_of(const Scene& scene, const std::vector<Node>& members) {
  const bool through_carriers =
      std::ranges::any_of(members, [&](Node node) { return scene.graph().lacks_carrier(node); });
  return *std::ranges::min_element(members, {}, [&](Node node) {
    const Actor& actor = scene.actor(node);
    const bool is_on_carrier = actor.activity == Activity::mounted || actor.holds_loop;
    return std::tuple(!is_on_carrier || !through_carriers, is_owned(actor.kind), actor.activity, actor.id,
                      node.process);
  });
}

Advice advice_on_ring(const Scene& scene, const std::vector<Link>& chain) {
  const Node first = chain.front().node, last = chain.back().node;
  const Resource* closing = scene.snapshot(last.process).resource_of(scene.actor(last));
  if (closing->is_queued) return Advice::own_loop;
  const bool is_of_locks = std::ranges::all_of(chain, [&](const Link& link) {
    return is_lock(scene.actor(link.node).kind) && scene.graph().holder_for(link.node);
  });
  if (is_of_locks && chain.size() > 1 && scene.graph().blocker_of(last) == first) return Advice::lock_order;
  return !is_owned(scene.actor(first).kind) && is_lock(closing->kind) ? Advice::wait_under_lock
                                                                      : Advice::none;
}

void blame_carrier_cycle(Finding& finding, const Case& of) {
  const Scene& scene = *finding.scene;
  const Node first = finding.chain.front().node, last = finding.chain.back().node;
  const std::vector<Schedulers>& schedulers = of.all_facts[last.process].schedulers.by_state;
  const auto full = std::ranges::find_if(
      schedulers, [&](const Schedulers& some) { return some.pools.contains(scene.actor(last).pool); });
  finding.schedulers = &schedulers.at(static_cast<std::size_t>(full - schedulers.begin()));
  const Event* hold = of.all_facts[first.process].hold_of(scene.actor(first));
  const bool is_task = scene.actor(last).is_task;
  // Blocking on an OS mutex is what it is for. The mistake is to hold one across a switch.
  const bool blames_holder = is_task || hold == nullptr || hold->type == EventType::blocked;
  std::get<Deadlock>(finding.detail).blames_holder = blames_holder;
  if (!blames_holder) return blame_hold(finding, *hold);
  blame_actor(finding, of, last);
  if (is_task) finding.advice = Advice::suspended_holder;
}

}  // namespace

std::vector<Finding> find_deadlocks(const Case& of) {
  const Scene& scene = of.study.scene();
  std::vector<Finding> findings;
  for (std::vector<Node>& members : scene.graph().find_deadlocks()) {
    const Node start = start_of(scene, members);
    if (start.process != of.process) continue;
    Finding& finding = findings.emplace_back(of.begin_finding(Verdict::deadlocked));
    for (const Node member : members) finding.involved.insert(token_of(scene, member));
    finding.detail = Deadlock{std::move(members)};
    finding.chain = follow_owners(scene, start);
    if (finding.chain.back().wait == Link::Wait::carrier) {
      blame_carrier_cycle(finding, of);
    } else {
      blame_actor(finding, of, start);
      finding.advice = advice_on_ring(scene, finding.chain);
    }
  }
  return findings;
}

}  // namespace pintrace
