#include "runtimes/green/descriptor/green_descriptor.hpp"

#include <algorithm>

#include "runtimes/descriptor/advising.hpp"

namespace pintrace::green {
namespace {

std::string advice_on_green_pin(const Event& event, PinKind kind) {
  switch (kind) {
    case PinKind::declared:
      return "Make this call inside green::blocking, so that the thread unmounts.";
    case PinKind::initializer:
    case PinKind::class_wait: {
      const std::string& name = kind == PinKind::class_wait ? event.awaited_class : event.initializing;
      return "Initialize " + (name.empty() ? "the class" : name) +
             " at start-up, or keep its initializer from waiting.";
    }
    case PinKind::native_frame:
      return "Wait outside the native frame, or call the foreign code inside green::blocking.";
    case PinKind::critical_section:
      return "End the critical section before waiting.";
    case PinKind::monitor_enter:
      if (event.ongoing) return {};
      [[fallthrough]];
    case PinKind::monitor:
    case PinKind::monitor_wait:
      return "Use green::Mutex in place of the monitor, or turn monitors_pin off.";
    case PinKind::class_loading:
    case PinKind::suspended:
      break;
  }
  return {};
}

std::string advice_on_green_block(const Event& event) {
  if (event.waits_on && event.waits_on->kind == ObjectKind::static_guard)
    return "Initialize this static at start-up, or keep its initializer from waiting.";
  if (event.lock || (event.waits_on && event.waits_on->kind == ObjectKind::os_mutex))
    return "Use green::Mutex, which lets the thread unmount while it waits.";
  if (event.operation == Operation::page_fault)
    return "Touch this memory first inside green::blocking, or lock it with mlock.";
  return "Use the runtime's own sockets and sleeps, or make this call inside green::blocking.";
}

// Any fiber library can have the probes.
bool is_on_green_itself(const Stack& stack) {
  return std::ranges::any_of(stack.frames, [](const Frame& frame) {
    return frame.function.starts_with("green::") || frame.function == "green_thread_entry";
  });
}

std::string advice_on_any_library(const Event& event) {
  if (event.type == EventType::busy) return "Yield now and then, or compute on a thread of its own.";
  if (event.operation == Operation::page_fault)
    return "Touch this memory first on another thread, or lock it with mlock.";
  if (event.waits_on && event.waits_on->kind == ObjectKind::static_guard) return advice_on_green_block(event);
  if (event.lock || event.monitor || (event.waits_on && event.waits_on->kind == ObjectKind::os_mutex))
    return event.ongoing && event.monitor
               ? ""
               : "Use the fiber library's own mutex, which lets other fibers run meanwhile.";
  return "Use the fiber library's own sleeps and waits, or make this call on a thread of its own.";
}

std::string advice_on_green(const Event& event) {
  const Blame blame = blame_of(event);
  if (!is_on_green_itself(*event.stack)) return advice_on_any_library(event);
  if (blame.pinned_by) {
    const std::string advice = advice_on_green_pin(event, blame.pinned_by->kind);
    return advice.empty() ? advice : advice + mention_other_pinner(event, *blame.pinned_by);
  }
  // A library that lists no scopes gives the cause without its frame.
  for (const Cause cause : event.causes) {
    if (cause == Cause::native_frame) return advice_on_green_pin(event, PinKind::native_frame);
    if (cause == Cause::class_initializer) return advice_on_green_pin(event, PinKind::initializer);
    if (cause == Cause::monitor_held) return advice_on_green_pin(event, PinKind::monitor);
  }
  if (event.type == EventType::busy) {
    // A thread that is pinned cannot yield.
    const bool may_yield = event.held_monitors.empty() && event.pinning_frames.empty();
    return may_yield ? "Call green::yield() now and then, or compute inside green::blocking."
                     : "Compute inside green::blocking.";
  }
  const bool blocks = event.operation == Operation::syscall || event.operation == Operation::page_fault;
  return blocks ? advice_on_green_block(event) : "";
}

}  // namespace

const SchedulerDescriptor kScheduler{.is_loop = false,
                                     .advise = &advice_on_green,
                                     .way_to_scale = "add carriers",
                                     .advice_on_suspended_holder = {}};

const RuntimeDescriptor kDescriptor{.noun = "the runtime",
                                    .short_name = "green",
                                    .pool = SchedulerKind::green,
                                    .loop = std::nullopt,
                                    .has_tasks = false,
                                    .park_reason = "Parked",
                                    .yield_function = "green::yield",
                                    .advice_on_full_heap = {},
                                    .monitor_recheck = {}};

}  // namespace pintrace::green
