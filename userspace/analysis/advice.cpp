#include "analysis/advice.hpp"

#include <algorithm>

namespace pintrace {
namespace {

// If a pin has several causes, the advice is for the one that is hardest to remove.
std::string advice_on_green_pin(const Event& event) {
  const auto has = [&](Cause cause) { return std::ranges::count(event.causes, cause) != 0; };
  if (has(Cause::declared)) return "Make this call inside green::blocking, so that the thread unmounts.";
  if (has(Cause::class_initializer) || has(Cause::class_init_wait)) {
    const std::string& name = has(Cause::class_init_wait) ? event.awaited_class : event.initializing;
    return "Initialize " + (name.empty() ? "the class" : name) +
           " at start-up, or keep its initializer from waiting.";
  }
  if (has(Cause::native_frame))
    return "Wait outside the native frame, or call the foreign code inside green::blocking.";
  if (has(Cause::critical_section)) return "End the critical section before waiting.";
  if (has(Cause::monitor_held) || has(Cause::monitor_operation))
    return "Use green::Mutex in place of the monitor, or turn monitors_pin off.";
  return {};
}

std::string advice_on_green_block(const Event& event) {
  if (event.waits_on && event.waits_on->kind == ObjectKind::os_mutex)
    return "Use green::Mutex, which lets the thread unmount while it waits.";
  if (event.waits_on && event.waits_on->kind == ObjectKind::static_guard)
    return "Initialize this static at start-up, or keep its initializer from waiting.";
  if (event.operation == Operation::page_fault)
    return "Touch this memory first inside green::blocking, or lock it with mlock.";
  return "Use the runtime's own sockets and sleeps, or make this call inside green::blocking.";
}

}  // namespace

std::string advice_on(const Event& event) {
  if (!event.advice.empty()) return event.advice;
  const bool green = event.runtime == RuntimeKind::green;
  switch (event.type) {
    case EventType::pinned:
      return green ? advice_on_green_pin(event) : "";
    case EventType::blocked:
      return green ? advice_on_green_block(event) : "";
    case EventType::busy:
      return green ? "Call green::yield() now and then, or compute inside green::blocking."
                   : "Call Thread.yield() now and then, or compute on a pool of platform threads.";
    case EventType::monitor_enter:
      return "Hold this monitor for less time, or split it.";
    case EventType::monitor_wait:
      break;
  }
  return {};
}

}  // namespace pintrace
