#include "diagnosis/findings/case.hpp"

#include <algorithm>

#include "analysis/events/culprit_finder.hpp"
#include "diagnosis/load/usage.hpp"
#include "runtimes/catalog/catalog.hpp"

namespace pintrace {
namespace {

// The start of these holds is unknown, and how long a dump has seen one varies. The least that any dump sees
// keeps the age of a hang from falling.
void steady_age(Event& hold, const ProcessEvidence& evidence) {
  const bool rechecks = hold.operation == Operation::monitor_enter &&
                        hold.duration < descriptor_of(hold.runtime).monitor_recheck;
  if (!hold.duration_is_lower_bound || !(is_run(hold.type) || rechecks)) return;
  const Nanos age = std::min(hold.duration, is_run(hold.type) ? evidence.busy_threshold : evidence.threshold);
  const double share = std::chrono::duration<double>(age) / std::max(hold.duration, Nanos(1));
  const auto shrink = [&](Nanos& part) { part = std::chrono::floor<Nanos>(part * share); };
  hold.start += hold.duration - age;
  hold.time += hold.duration - age;
  hold.duration = age;
  if (auto& split = hold.split) {
    shrink(split->sleep);
    shrink(split->runqueue);
    split->on_cpu = age - split->sleep - split->runqueue;
  }
  if (auto& kernel = hold.kernel_time) {
    shrink(kernel->on_cpu);
    shrink(kernel->fault_wait);
  }
}

// An event has the owner at the start of the wait, if any. The snapshot has the present one.
void update_owner(Event& hold, const Scene& scene, std::uint32_t process) {
  const Snapshot& snapshot = scene.snapshot(process);
  for (const CarrierState& carrier : snapshot.carriers) {
    const auto node = scene.graph().find(process, carrier.mounted);
    if (!node || scene.actor(*node).id != hold.thread.id || !is_owned(scene.actor(*node).kind)) continue;
    const Resource* resource = snapshot.resource_of(scene.actor(*node));
    if (resource == nullptr) return;
    std::optional<ThreadName> owner = resource->ended_holder;
    if (const auto holder = scene.graph().holder_for(*node))
      owner = scene.snapshot(holder->process).name_of(scene.actor(*holder));
    if (resource->kind == WaitKind::lock) hold.lock = {resource->name, scene.actor(*node).resource, owner};
    if (resource->kind == WaitKind::monitor && hold.monitor) hold.monitor->owner = owner;
  }
}

void relate_holds(ProcessFacts& facts) {
  constexpr std::size_t kMostSites = 5;
  const ProcessEvidence& evidence = *facts.evidence;
  RecentEvents recent;
  for (const Event& event : evidence.recent_events) recent.add(event);
  for (const Event& hold : facts.holds) recent.add(hold);
  for (Event& hold : facts.holds) relate(hold, recent);
  const Schedulers worst =
      facts.schedulers.by_state.empty() ? Schedulers() : facts.schedulers.by_state.front();
  const Nanos span = std::max(worst.before.span, evidence.threshold);
  facts.recent =
      recent.sites_since(evidence.pid, evidence.began - span,
                         std::max<Nanos>(worst.before.capacity, span * worst.carriers), facts.holds);
  if (facts.recent.size() > kMostSites) facts.recent.resize(kMostSites);
}

}  // namespace

const Event* ProcessFacts::hold_of(const Actor& actor) const {
  const auto found = std::ranges::find(holds, actor.id, [](const Event& hold) { return hold.thread.id; });
  return found != holds.end() ? &*found : nullptr;
}

ProcessFacts facts_of(const ProcessEvidence& evidence, const Scene& scene, std::uint32_t process) {
  ProcessFacts facts{&evidence, survey_schedulers(evidence), evidence.usage, evidence.open_holds, {}};
  if (facts.schedulers.never_idle) add_uncounted_waits(facts.usage, facts.schedulers.carriers);
  std::ranges::stable_sort(facts.holds, {}, [](const Event& hold) { return hold.os_thread.tid; });
  for (Event& hold : facts.holds) {
    if (evidence.is_brief) steady_age(hold, evidence);
    update_owner(hold, scene, process);
  }
  relate_holds(facts);
  facts.demand = find_demand(evidence);
  return facts;
}

Position position_of(std::span<const ProcessFacts> facts, const Scene& scene, Node node) {
  const Snapshot& snapshot = scene.snapshot(node.process);
  const Actor& actor = scene.actor(node);
  const Event* hold = snapshot.stack_of(actor).frames.empty() ? facts[node.process].hold_of(actor) : nullptr;
  // In a wait for the GIL, the event's stack is that of its owner.
  if (hold != nullptr && hold->operation != Operation::gil) return {hold->stack, &hold->held_monitors};
  return {snapshot.places[actor.place]->stack, &snapshot.monitors_of(actor)};
}

}  // namespace pintrace
