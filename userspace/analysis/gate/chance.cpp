#include "analysis/gate/chance.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "analysis/frames/blame.hpp"
#include "runtimes/catalog/catalog.hpp"

namespace pintrace {
namespace {

bool sets_up_class(const PinningFrame& frame) {
  return frame.kind == PinKind::initializer || frame.kind == PinKind::class_loading;
}

bool is_own_at(const Stack& stack, int depth) {
  return depth >= 0 && depth < std::ssize(stack.frames) &&
         stack.frames[static_cast<std::size_t>(depth)].origin == FrameOrigin::own;
}

// The runtime's own lock, under its own monitor.
bool stays_in_runtime(const Event& event) {
  const std::vector<Pinner> pinners = pinners_of(event);
  const std::size_t caller = waiting_frame(*event.stack);
  return !pinners.empty() &&
         std::ranges::all_of(pinners, [&](const Pinner& one) { return one.depth < caller; });
}

// The runtime's frames between the wait and the code that called for it, innermost first.
std::span<const Frame> frames_of_call(const Event& event) {
  const std::vector<Frame>& frames = event.stack->frames;
  return {frames.begin(), std::ranges::find_if(frames, [](const Frame& frame) {
            return frame.origin != FrameOrigin::runtime;
          })};
}

// Correct code cannot avoid these: asyncio waits for the threads and the processes that it starts and ends.
bool is_chore_of_loop(const Event& event) {
  if (event.type != EventType::blocked || event.runtime != RuntimeKind::python ||
      event.operation == Operation::sleep)
    return false;
  for (const Frame& frame : frames_of_call(event)) {
    if (frame.function == "Thread.start") return true;
    if (frame.module == "asyncio") return frame.function != "Handle._run";  // which only runs a callback
  }
  return false;
}

// As opposed to a lock, which is free in most runs.
bool parks_for_result(const Event& event) {
  constexpr std::array kWaits{".await", "CompletableFuture.get", "CompletableFuture.join", "Condition.wait",
                              "Thread.join"};
  return std::ranges::any_of(frames_of_call(event), [&](const Frame& frame) {
    return std::ranges::any_of(
        kWaits, [&](const char* name) { return frame.function.find(name) != std::string::npos; });
  });
}

// A write waits only if its reader lags, and the loop itself waits in epoll.
bool awaits_other_process(const Event& event) {
  constexpr std::array kCalls{"recvfrom", "recvmsg", "connect",  "accept", "accept4", "poll",
                              "ppoll",    "select",  "pselect6", "wait4",  "waitid"};
  if (event.system_call == "read" || event.system_call == "readv")
    return event.waits_on &&
           (event.waits_on->kind == ObjectKind::socket || event.waits_on->kind == ObjectKind::pipe);
  return std::ranges::count(kCalls, event.system_call) > 0;
}

}  // namespace

bool is_blocking_call_on_loop(const Event& event) {
  if (!descriptor_of(event.scheduler).is_loop || event.type != EventType::blocked || is_chore_of_loop(event))
    return false;
  if (event.operation == Operation::sleep || event.operation == Operation::monitor_wait) return true;
  if (event.operation == Operation::park) return parks_for_result(event);
  // Without a stack, it cannot be told from a chore.
  return !event.stack->frames.empty() && awaits_other_process(event);
}

bool happens_by_chance(const Event& event, std::chrono::nanoseconds threshold) {
  using namespace std::chrono_literals;
  // No chance keeps a thread waiting this long, though a class may take longer.
  constexpr auto kLongestChance = 1s;
  // Time without a CPU depends on the machine's load.
  const auto waited = event.type == EventType::busy || !event.split ? event.duration : event.split->sleep;
  const bool for_others = event.operation == Operation::monitor_enter ||
                          event.operation == Operation::page_fault || event.operation == Operation::gil;
  if (event.operation == Operation::class_init) return !event.ongoing || waited < kLongestChance;
  const auto setting_up = std::ranges::min_element(event.pinning_frames, {}, [](const PinningFrame& frame) {
    return sets_up_class(frame) ? frame.depth : INT32_MAX;
  });
  if (setting_up != event.pinning_frames.end() && sets_up_class(*setting_up)) {
    const bool is_on_purpose =
        setting_up->kind == PinKind::initializer && !for_others && is_own_at(*event.stack, setting_up->depth);
    return is_on_purpose ? waited < threshold : !event.ongoing || waited < kLongestChance;
  }
  if (event.operation == Operation::monitor_enter) {
    const auto entering =
        std::ranges::find(event.pinning_frames, PinKind::monitor_enter, &PinningFrame::kind);
    const int depth = entering != event.pinning_frames.end() ? entering->depth
                                                             : static_cast<int>(waiting_frame(*event.stack));
    if (is_own_at(*event.stack, depth)) return waited < threshold;
  }
  if (for_others || is_chore_of_loop(event) ||
      (event.operation == Operation::park && stays_in_runtime(event)))
    return waited < kLongestChance;
  return event.type == EventType::blocked && waited < threshold && !is_blocking_call_on_loop(event);
}

}  // namespace pintrace
