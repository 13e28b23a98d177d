// Joins an inspection with the events that hold its carriers.
#include <algorithm>

#include "analysis/culprit_finder.hpp"
#include "session/inspection.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

void relate_holds(Inspection& inspection, RecentEvents recent) {
  constexpr std::size_t kMostSites = 5;
  Dump& dump = inspection.dump;
  for (const Event& pin : dump.pins) recent.add(pin);
  for (Event& pin : dump.pins) relate(pin, recent);
  const Nanos span = std::max(inspection.before_request.span, inspection.evidence.threshold);
  const Nanos capacity = std::max<Nanos>(
      inspection.before_request.capacity,
      span * (dump.diagnosis.on_loop ? inspection.evidence.worst_loops : dump.diagnosis.carriers));
  dump.recent = recent.sites_since(dump.diagnosis.pid, inspection.requested_at - span, capacity, dump.pins);
  if (dump.recent.size() > kMostSites) dump.recent.resize(kMostSites);
}

// The start of these holds is unknown, and how long a dump has seen one varies. The least that any dump sees
// keeps the age of a hang from falling. A JVM's waiter for a monitor may wake up to once a second.
void steady_age(Event& pin, const Evidence& evidence) {
  const bool rechecks = pin.runtime == RuntimeKind::hotspot && pin.operation == Operation::monitor_enter &&
                        pin.duration < 1200ms;
  if (!pin.duration_is_lower_bound || !(is_run(pin.type) || rechecks)) return;
  const Nanos age = std::min(pin.duration, is_run(pin.type) ? evidence.busy_threshold : evidence.threshold);
  const double share = std::chrono::duration<double>(age) / std::max(pin.duration, 1ns);
  const auto shrink = [&](Nanos& part) { part = std::chrono::floor<Nanos>(part * share); };
  pin.start += pin.duration - age;
  pin.time += pin.duration - age;
  pin.duration = age;
  if (auto& split = pin.split) {
    shrink(split->sleep);
    shrink(split->runqueue);
    split->on_cpu = age - split->sleep - split->runqueue;
  }
  if (auto& kernel = pin.kernel_time) {
    shrink(kernel->on_cpu);
    shrink(kernel->fault_wait);
  }
}

// An event's own figures are the most that it has met with, and a dump is of one moment.
void align_pressure(Event& pin, const Dump& dump) {
  if (!pin.pressure) return;
  pin.pressure->carriers = dump.diagnosis.carriers;
  pin.pressure->held = dump.diagnosis.held;
  pin.pressure->runnable = dump.runnable;
  pin.pressure->all_held =
      dump.diagnosis.held < dump.diagnosis.carriers ? 0ns : std::min(pin.pressure->all_held, pin.duration);
}

// Only its event has the stack of a thread that is busy, or is a mounted green one.
void add_stacks_of_pins(Dump& dump, const Evidence& evidence) {
  for (Group& group : dump.groups) {
    const auto pin =
        std::ranges::find(dump.pins, group.threads.at(0).id, [](const Event& one) { return one.thread.id; });
    if (pin == dump.pins.end() || pin->operation == Operation::gil || !group.stack->frames.empty()) continue;
    group.stack = pin->stack;
    group.held_monitors = pin->held_monitors;
    for (Group& earlier : std::span(dump.groups.data(), &group)) {
      const Resource &ours = group.waits_for, &theirs = earlier.waits_for;
      if (evidence.jam || earlier.count == 0 || *earlier.stack != *group.stack || ours.kind != theirs.kind ||
          ours.name != theirs.name || ours.address != theirs.address)
        continue;
      earlier.count += std::exchange(group.count, 0);
      if (earlier.threads.size() < Group::kMostNamed) earlier.threads.push_back(group.threads.front());
      break;
    }
  }
  std::erase_if(dump.groups, [](const Group& group) { return group.count == 0; });
}

}  // namespace

Dump complete_dump(Inspection inspection, std::vector<Event> pins, const RecentEvents& recent) {
  Dump& dump = inspection.dump;
  dump.pins = std::move(pins);
  std::ranges::sort(dump.pins, {}, [](const Event& pin) { return pin.os_thread.tid; });
  // A capture has the owner at the start of the wait, if any. The census has the present one.
  for (Event& pin : dump.pins) {
    if (inspection.is_brief) steady_age(pin, inspection.evidence);
    if (inspection.has_one_scheduler) align_pressure(pin, dump);
    const auto wait = inspection.mounted_waits.find(pin.thread.id);
    if (wait == inspection.mounted_waits.end()) continue;
    const Resource& resource = dump.waits[wait->second].resource;
    if (resource.kind == WaitKind::lock) pin.lock = {resource.name, resource.address, resource.holder};
    if (resource.kind == WaitKind::monitor && pin.monitor) pin.monitor->owner = resource.holder;
  }
  relate_holds(inspection, recent);
  add_stacks_of_pins(dump, inspection.evidence);
  conclude(dump, inspection.evidence);
  return std::move(dump);
}

}  // namespace pintrace
