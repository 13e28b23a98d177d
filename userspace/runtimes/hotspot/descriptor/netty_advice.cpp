#include <fmt/core.h>

#include "runtimes/descriptor/advising.hpp"
#include "runtimes/hotspot/descriptor/hotspot_descriptor.hpp"

namespace pintrace::hotspot {
namespace {

std::string_view way_off_netty_loop(const Stack& stack) {
  for (const Frame& frame : stack.frames) {
    if (frame.function.starts_with("io.vertx.")) return "inside executeBlocking";
    if (frame.function.starts_with("reactor.")) return "on Schedulers.boundedElastic()";
  }
  return "on an executor of its own";
}

}  // namespace

std::string advice_on_netty(const Event& event) {
  const std::string_view elsewhere = way_off_netty_loop(*event.stack);
  if (event.operation == Operation::class_init || !event.initializing.empty() ||
      calls_into(event, "ClassLoader.loadClass"))
    return "The loop waits while classes are loaded and initialized: do that at start-up, as with a first "
           "request of your own.";
  if (event.type == EventType::busy) return fmt::format("Do this computation {}.", elsewhere);
  if (event.operation == Operation::sleep && waits_in_own_code(event))
    return "Do not sleep on a loop: give the rest of the work to its schedule method.";
  if (event.operation == Operation::monitor_enter || calls_into(event, ".locks.Reentrant"))
    return fmt::format("Make the owner of this lock give it up sooner, or take it {}.", elsewhere);
  if (calls_into(event, "Future.") || calls_into(event, "Promise.") || calls_into(event, "Latch."))
    return "Go on in a listener or a callback, and do not wait: if the result needs this loop, it never "
           "comes.";
  return fmt::format("Make this call {}, or use a client that does not block.", elsewhere);
}

}  // namespace pintrace::hotspot
