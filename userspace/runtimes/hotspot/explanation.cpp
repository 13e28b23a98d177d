#include "runtimes/hotspot/explanation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtimes/event_basics.hpp"

namespace pintrace::hotspot {
namespace {

std::vector<Cause> causes_of(const Event& event, const JavaStack& java, bool pin_count_raised, const Vm& vm) {
  const bool awaits_class = event.operation == Operation::class_init;
  const bool on_monitor =
      event.operation == Operation::monitor_enter || event.operation == Operation::monitor_wait;
  std::vector<Cause> causes;
  if (java.has_native_caller) causes.push_back(Cause::native_frame);
  if (!java.initializing.empty()) causes.push_back(Cause::class_initializer);
  // The JVM raises the pin count itself while it loads or initializes a class.
  if (pin_count_raised && causes.empty() && !awaits_class) causes.push_back(Cause::critical_section);
  if (vm.monitors_pin && !event.held_monitors.empty()) causes.push_back(Cause::monitor_held);
  if (vm.monitors_pin && on_monitor) causes.push_back(Cause::monitor_operation);
  if (awaits_class) causes.push_back(Cause::class_init_wait);
  return causes;
}

// For the cause that is hardest to be rid of.
std::string advice_for(const Event& event, const Vm& vm) {
  const auto has = [&](Cause cause) { return std::ranges::count(event.causes, cause) != 0; };
  const std::string upgrade = fmt::format("JDK {} cannot unmount here", vm.major) +
                              (vm.layout.owner_id == 0 ? ", and JDK 25 pins here too" : "");
  if (event.type == EventType::busy)
    return "Call Thread.yield() now and then, or compute on a pool of platform threads.";
  if (event.operation == Operation::page_fault)
    return "No JDK unmounts in a page fault: load the mapping ahead, or read it on a pool of platform "
           "threads.";
  if (event.type == EventType::blocked) {
    return "No JDK unmounts in native code or file I/O, so an upgrade will not help: move this call to a "
           "pool of platform threads.";
  }
  if (has(Cause::class_initializer) || has(Cause::class_init_wait)) {
    return fmt::format(
        "{}: initialize {} at start-up on a platform thread, or keep its initializer from waiting.", upgrade,
        has(Cause::class_init_wait) ? event.awaited_class : event.initializing);
  }
  if (has(Cause::native_frame)) {
    return fmt::format("{}: wait outside the call from native code, or make that call on a platform thread.",
                       upgrade);
  }
  if (has(Cause::critical_section))
    return fmt::format("{}: do not wait between Continuation.pin and unpin.", upgrade);
  if (event.causes.empty()) return {};
  if (vm.layout.owner_id != 0)
    return fmt::format("On JDK {}, synchronized pins only because of -XX:LockingMode=1: remove that flag.",
                       vm.major);
  return fmt::format(
      "This pin by synchronized goes away on JDK 24 and later. On {}, use a ReentrantLock instead.",
      vm.major);
}

}  // namespace

Operation operation_of_park(const Stack& stack) {
  for (const Frame& frame : stack.frames) {
    if (frame.origin == FrameOrigin::application) break;
    if (frame.function.starts_with("java.lang.VirtualThread.sleep")) return Operation::sleep;
    if (frame.function.starts_with("sun.nio.ch.Poller.poll")) return Operation::io;
    if (frame.function.starts_with("java.util.concurrent.") &&
        !frame.function.starts_with("java.util.concurrent.locks.LockSupport."))
      break;
  }
  return Operation::park;
}

void explain(Event& event, const JavaStack& java, bool pin_count_raised, const Vm& vm) {
  event.initializing = java.initializing;
  if (event.type == EventType::pinned) event.causes = causes_of(event, java, pin_count_raised, vm);
  event.reason = reason_of(event);
  event.advice = advice_for(event, vm);
}

}  // namespace pintrace::hotspot
