#include "analysis/report/stacks.hpp"

#include "base/mixed_hash.hpp"
#include "wording/phrases.hpp"

namespace pintrace::report {
namespace {

ThreadStack stack_of_event(const Event& event, Blame blame) {
  if (blame.pinned_by) blame.pinned_by->monitor = nullptr;
  return {event.stack, event.held_monitors, blame};
}

}  // namespace

std::size_t hash_of_frames(const Stack& stack) {
  std::size_t hash = stack.truncated ? 1 : 0;
  for (const Frame& frame : stack.frames)
    hash = mixed_hash(mixed_hash(mixed_hash(hash, frame.function), frame.file), frame.line);
  return hash;
}

std::optional<std::size_t> SpanStacks::number_of(const Event& event, const Blame& blame,
                                                 std::size_t stack_hash) {
  std::size_t hash =
      mixed_hash(mixed_hash(mixed_hash(stack_hash, event.reason), blame.depth), event.culprit != nullptr);
  for (const HeldMonitor& held : event.held_monitors)
    hash = mixed_hash(mixed_hash(hash, held.class_name), held.depth);
  const bool is_longest = event.duration >= longest_;
  longest_ = std::max(longest_, event.duration);
  if (const auto known = numbers_.find(hash); known != numbers_.end()) return known->second;
  if (frames_ >= (is_longest ? kMostFrames : kMostFrames / 4 * 3)) return std::nullopt;
  constexpr std::size_t kCostOfAStack = 16;
  frames_ += event.stack->frames.size() + kCostOfAStack;
  stacks_.push_back({event.reason, stack_of_event(event, blame), event.culprit != nullptr});
  return numbers_[hash] = stacks_.size() - 1;
}

// A step names its thread first, if it is about one. A group lists only a few of its own.
std::optional<ThreadStack> stack_of_step(const Dump& dump, const Step& step) {
  std::optional<ThreadStack> best;
  const auto consider = [&](ThreadStack candidate, const std::vector<ThreadName>& threads) {
    const std::vector<Frame>& frames = candidate.stack->frames;
    const auto at = step.frame ? std::ranges::find(frames, *step.frame) : frames.end();
    const bool is_named = std::ranges::any_of(
        threads, [&](const ThreadName& thread) { return step.text.starts_with(phrase_for(thread) + " "); });
    if (at != frames.end()) candidate.blame.depth = at - frames.begin();
    const bool waits_there = at != frames.end() && own_frame_from(*candidate.stack) == candidate.blame.depth;
    if (!frames.empty() && (is_named || (waits_there && !best))) best = std::move(candidate);
    return is_named && !frames.empty();
  };
  for (const Event& pin : dump.pins) {
    if (pin.operation != Operation::gil && consider(stack_of_event(pin, blame_of(pin)), {pin.thread}))
      return best;
  }
  for (const ThreadView& view : dump.holders) {
    if (consider({view.stack, view.held_monitors, {own_frame_from(*view.stack), {}}}, {view.thread}))
      return best;
  }
  for (const Group& group : dump.groups) {
    if (consider({group.stack, group.held_monitors, {own_frame_from(*group.stack), {}}}, group.threads))
      break;
  }
  return best;
}

}  // namespace pintrace::report
