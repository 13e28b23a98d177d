#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analysis/advice.hpp"

namespace pintrace {
namespace {

// Among the frames that the blamed one has called.
bool calls_into(const Event& event, std::string_view part) {
  const auto called = std::span(event.stack->frames).first(own_frame_from(*event.stack).value_or(0));
  return std::ranges::any_of(
      called, [&](const Frame& frame) { return frame.function.find(part) != std::string::npos; });
}

bool waits_in_own_code(const Event& event) {
  const std::vector<Frame>& frames = event.stack->frames;
  return !frames.empty() && frames[waiting_frame(*event.stack)].origin == FrameOrigin::own;
}

std::string_view way_off_netty_loop(const Stack& stack) {
  for (const Frame& frame : stack.frames) {
    if (frame.function.starts_with("io.vertx.")) return "inside executeBlocking";
    if (frame.function.starts_with("reactor.")) return "on Schedulers.boundedElastic()";
  }
  return "on an executor of its own";
}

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

std::string advice_on_asyncio(const Event& event) {
  if (event.stack->frames.empty()) return {};
  if (event.stack->frames.front().function == kCollectorFrame)
    return "No one line is to blame: call gc.freeze() after start-up, or keep fewer objects alive.";
  if (event.operation == Operation::gil)
    return "No task is to blame: this thread keeps the GIL from the loop, so do its work in another process.";
  if (calls_into(event, "_find_and_load")) return "Import this module at start-up.";
  if (event.type == EventType::busy)
    return "Compute in another process, with run_in_executor and a ProcessPoolExecutor, or await "
           "asyncio.sleep(0) now and then.";
  if (event.operation == Operation::sleep && event.stack->frames.front().origin == FrameOrigin::own)
    return "Use await asyncio.sleep in place of time.sleep.";
  if (calls_into(event, "Future.result"))
    return "Await asyncio.wrap_future in place of result(): if the result needs this loop, it never comes.";
  if (event.operation == Operation::park && waits_in_own_code(event))
    return "Use asyncio's own locks and queues, or wait inside asyncio.to_thread.";
  return "Make this call inside asyncio.to_thread, or use a library that can be awaited.";
}

}  // namespace

std::string advice_on_loop(const Event& event) {
  return event.runtime == RuntimeKind::python ? advice_on_asyncio(event) : advice_on_netty(event);
}

}  // namespace pintrace
