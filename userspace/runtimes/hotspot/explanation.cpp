#include "runtimes/hotspot/explanation.hpp"

#include <algorithm>

#include "runtimes/event_basics.hpp"
#include "runtimes/hotspot/stacks/ownership.hpp"

namespace pintrace::hotspot {
namespace {

std::vector<Cause> causes_of(const Event& event, bool pin_count_raised, const Vm& vm) {
  const auto has = [&](PinKind kind) {
    return std::ranges::count(event.pinning_frames, kind, &PinningFrame::kind) != 0;
  };
  const bool awaits_class = event.operation == Operation::class_init;
  const bool on_monitor =
      event.operation == Operation::monitor_enter || event.operation == Operation::monitor_wait;
  std::vector<Cause> causes;
  if (has(PinKind::native_frame) || has(PinKind::class_loading)) causes.push_back(Cause::native_frame);
  if (has(PinKind::initializer)) causes.push_back(Cause::class_initializer);
  // The JVM raises the pin count itself while it loads or initializes a class.
  if (pin_count_raised && causes.empty() && !awaits_class) causes.push_back(Cause::critical_section);
  if (vm.monitors_pin && !event.held_monitors.empty()) causes.push_back(Cause::monitor_held);
  if (vm.monitors_pin && on_monitor) causes.push_back(Cause::monitor_operation);
  if (awaits_class) causes.push_back(Cause::class_init_wait);
  return causes;
}

// The JVM locks a loader that is not parallel capable before it calls it. The frame on top is then no method
// that has taken the monitor.
bool is_entered_by_jvm(const Event& event, const JavaStack& java, const WaitFacts& facts) {
  const auto is_entered_on_top = [&](const HeldMonitor& held) {
    return held.depth == 0 && held.address == event.monitor->address;
  };
  return facts.awaits_class_loader && event.monitor &&
         std::ranges::none_of(java.monitors, is_entered_on_top) &&
         !(!event.stack->frames.empty() && event.stack->frames.front().function.ends_with(".loadClass"));
}

}  // namespace

Operation operation_of_park(const Stack& stack) {
  for (const Frame& frame : stack.frames) {
    if (!is_in_jdk_package(frame.function)) break;
    if (frame.function.starts_with("java.lang.VirtualThread.sleep")) return Operation::sleep;
    if (frame.function.starts_with("sun.nio.ch.Poller.poll")) return Operation::io;
    if (frame.function.starts_with("java.util.concurrent.") &&
        !frame.function.starts_with("java.util.concurrent.locks.LockSupport."))
      break;
  }
  return Operation::park;
}

void explain(Event& event, const JavaStack& java, const WaitFacts& facts, const Vm& vm) {
  event.release = static_cast<std::uint32_t>(vm.major);
  event.initializing = java.initializing;
  event.pinning_frames = java.pinning_frames;
  for (const HeldMonitor& held : java.monitors) {
    if (!event.monitor || held.address != event.monitor->address) {
      event.held_monitors.push_back(held);
    } else if (event.operation == Operation::monitor_wait) {
      event.pinning_frames.push_back({PinKind::monitor_wait, held.depth});
    }
  }
  if (event.operation == Operation::monitor_enter)
    event.pinning_frames.push_back(
        {is_entered_by_jvm(event, java, facts) ? PinKind::class_loading : PinKind::monitor_enter, 0});
  if (event.type == EventType::pinned) event.causes = causes_of(event, facts.pin_count_raised, vm);
  event.reason = reason_of(event);
}

}  // namespace pintrace::hotspot
