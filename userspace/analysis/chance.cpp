#include "analysis/chance.hpp"

#include <algorithm>

#include "analysis/blame.hpp"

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

}  // namespace

bool happens_by_chance(const Event& event, std::chrono::nanoseconds threshold) {
  using namespace std::chrono_literals;
  // No chance keeps a thread waiting this long, though a class may take longer.
  constexpr auto kLongestChance = 1s;
  // Time without a CPU depends on the machine's load.
  const auto waited = event.type == EventType::busy || !event.split ? event.duration : event.split->sleep;
  const bool for_others =
      event.operation == Operation::monitor_enter || event.operation == Operation::page_fault;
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
  if (for_others || (event.operation == Operation::park && stays_in_runtime(event)))
    return waited < kLongestChance;
  return event.type == EventType::blocked && waited < threshold;
}

}  // namespace pintrace
