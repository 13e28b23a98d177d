#include "diagnosis/waits/purpose.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "diagnosis/thresholds/thresholds.hpp"

namespace pintrace {
namespace {

using Use = Purpose::Use;

bool is_programs(const Frame& frame) { return frame.origin != FrameOrigin::runtime; }

// The program's code that has led to one wait, from the frame that has called into the runtime.
class Approach {
 public:
  explicit Approach(const Place& place) : is_whole_(!place.stack->truncated) {
    const std::span<const Frame> all =
        std::span(place.stack->frames).subspan(std::min(place.call_depth, place.stack->frames.size()));
    const auto skipped = static_cast<std::size_t>(std::ranges::find_if(all, is_programs) - all.begin());
    frames_ = all.subspan(skipped);
    if (skipped < place.shapes.size()) shapes_ = std::span(place.shapes).subspan(skipped);
    shapes_ = shapes_.first(std::min(shapes_.size(), frames_.size()));
  }

  [[nodiscard]] bool has_shapes() const { return !shapes_.empty(); }
  [[nodiscard]] bool is_runtime_only() const { return is_whole_ && frames_.empty(); }
  // An executor's frames are the runtime's too, and are more.
  [[nodiscard]] bool is_entry() const {
    return is_whole_ && frames_.size() <= threshold::kEntryFrames &&
           std::ranges::count_if(frames_, is_programs) == 1;
  }
  [[nodiscard]] bool is_shallow() const { return is_whole_ && is_outermost(0); }
  [[nodiscard]] bool goes_on() const {
    return has_shapes() &&
           (works_after(0) || (shapes_.size() > 1 && is_programs(frames_[1]) && shapes_[1].in_loop));
  }
  [[nodiscard]] bool gives_back() const {
    return std::ranges::any_of(shapes_.first(std::min<std::size_t>(shapes_.size(), 2)),
                               &CallShape::gives_back);
  }

  // The depth of the nearest loop, if that may end and may do nothing but wait.
  [[nodiscard]] std::optional<std::size_t> guard() const {
    for (std::size_t depth = 0; depth < std::min(shapes_.size(), threshold::kNearLoop); ++depth) {
      const CallShape& shape = shapes_[depth];
      if (!is_programs(frames_[depth]) || shape.uses_item) break;
      if (shape.in_loop)
        return shape.loop_can_end && !shape.uses_result ? std::optional(depth) : std::nullopt;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool only_polls() const {
    const auto depth = guard();
    return depth && !shapes_[*depth].loop_calls_more && !is_outermost(*depth);
  }

  [[nodiscard]] bool is_in_endless_loop() const {
    return has_shapes() && shapes_.front().in_loop && !shapes_.front().loop_can_end;
  }

  // Whether work follows the loop at that depth, in its function or in the caller.
  [[nodiscard]] bool works_after(std::size_t depth) const {
    return shapes_[depth].goes_on || caller_goes_on(depth);
  }

  // Whether a library runs this thread in a loop of its own, as one that reads a broker's connection.
  [[nodiscard]] bool is_librarys_reader() const {
    if (!is_whole_ || std::ranges::count(frames_, FrameOrigin::own, &Frame::origin) != 0) return false;
    for (std::size_t depth = 0; depth < shapes_.size() && !shapes_[depth].uses_item; ++depth) {
      if (shapes_[depth].in_loop && is_programs(frames_[depth]) &&
          frames_[depth].module == frames_.front().module && is_outermost(depth))
        return true;
    }
    return false;
  }

  // Whether the wait is how a loop gets its next piece of work, or passes the time until that. `needs_result`
  // is for a wait that may as well be a step of the loop's own work.
  [[nodiscard]] bool heads_loop(bool is_timed, bool needs_result) const {
    for (std::size_t depth = 0; depth < shapes_.size(); ++depth) {
      const CallShape& shape = shapes_[depth];
      // Beyond an executor's loop, or a loop that works on an item, is only the thread that lends itself.
      if (shape.uses_item || (shape.in_loop && !is_programs(frames_[depth]))) break;
      if (!shape.in_loop) continue;
      const bool is_for_loop =
          shape.uses_result || is_timed || (!needs_result && depth < threshold::kNearLoop);
      if (is_for_loop && serves(depth, is_timed) && !is_awaited(depth)) return true;
      if (shape.uses_outer_item) break;
    }
    return false;
  }

 private:
  [[nodiscard]] bool is_outermost(std::size_t depth) const {
    return std::cmp_less_equal(std::ranges::count_if(frames_.subspan(depth), is_programs),
                               threshold::kShallowStack);
  }

  [[nodiscard]] bool caller_goes_on(std::size_t depth) const {
    const std::size_t caller = depth + 1;
    return caller < shapes_.size() && is_programs(frames_[caller]) &&
           (shapes_[caller].goes_on || shapes_[caller].uses_result);
  }

  // Otherwise the loop only waits until a condition holds.
  [[nodiscard]] bool serves(std::size_t depth, bool is_timed) const {
    const CallShape& shape = shapes_[depth];
    if (!shape.loop_can_end || shape.uses_result) return true;
    if (shape.in_outer_loop) return !shape.uses_outer_item;

    if (!shape.goes_on) return shape.loop_calls_more || (is_outermost(depth) && !caller_goes_on(depth));
    return shape.loop_calls_more && !is_timed && !caller_goes_on(depth);
  }

  // A loop whose callers wait for a result is part of one piece of work, as when a driver reads a reply. The
  // code that starts a program or a thread takes results too, so another library's does not count.
  [[nodiscard]] bool is_awaited(std::size_t loop) const {
    for (std::size_t depth = loop + 1; depth < std::min(shapes_.size(), frames_.size() - 1); ++depth) {
      const Frame& frame = frames_[depth];
      if (!is_programs(frame) && shapes_[depth].in_loop) break;
      const bool is_its_user = frame.origin == FrameOrigin::own ||
                               (frame.origin == FrameOrigin::library && frame.module == frames_[loop].module);
      if (is_its_user && shapes_[depth].uses_result) return true;
    }
    return false;
  }

  std::span<const Frame> frames_;
  std::span<const CallShape> shapes_;
  bool is_whole_;
};

Use use_of_descriptor(const Actor& actor, const Approach& code, const Descriptor* descriptor) {
  if (actor.sends) return Use::work;
  if (descriptor != nullptr && descriptor->inbound) return Use::idle_by_kind;
  const bool has_asked = descriptor != nullptr && descriptor->turn == Turn::theirs;
  if (code.has_shapes())
    return code.heads_loop(actor.timed, has_asked) || code.is_librarys_reader() ? Use::serves : Use::work;
  // Compiled code shows no structure. A thread that has asked nothing listens.
  return descriptor != nullptr && descriptor->kind == WaitKind::socket && !has_asked ? Use::serves
                                                                                     : Use::work;
}

Use use_of_sleep(const Actor& actor, const Approach& code) {
  const auto guard = code.guard();
  const bool is_brief = std::max(actor.age, actor.timeout) <= threshold::kLongestPoll;
  return guard && is_brief && code.works_after(*guard) && !code.heads_loop(true, false) ? Use::polls
                                                                                        : Use::serves;
}

// For a wait that another thread of the process is to end.
Use use_of_signal(WaitKind kind, const Actor& actor, const Approach& code) {
  if (code.heads_loop(actor.timed, /*needs_result=*/kind == WaitKind::future || kind == WaitKind::latch))
    return Use::serves;
  const bool fetches = kind == WaitKind::queue || kind == WaitKind::park;
  if (fetches && (code.is_shallow() || !code.has_shapes())) return Use::serves;
  if (actor.timed && code.guard()) return use_of_sleep(actor, code);
  return actor.duty == Duty::main && (kind != WaitKind::future || actor.is_task) ? Use::keeps_alive
                                                                                 : Use::work;
}

Use use_of(WaitKind kind, const Actor& actor, const Place& place, const Approach& code,
           const Descriptor* descriptor) {
  if (kind == WaitKind::running || kind == WaitKind::carrier) return Use::work;
  if (place.is_allowed) return Use::idle_by_kind;
  // Whatever a callback waits for, its loop has other work.
  if (actor.holds_loop || actor.duty == Duty::shutdown || is_owned(kind) || kind == WaitKind::pool)
    return Use::work;
  if (place.awaits_work || code.is_runtime_only()) return Use::idle_by_kind;
  // A library's own tasks wait for the loop's next event. One that works for a request has the user's frames.
  if (actor.is_task && kind != WaitKind::unknown && !is_taken_in_turns(kind) && !has_own_code(*place.stack))
    return Use::serves;
  switch (kind) {
    case WaitKind::connection:
    case WaitKind::selector:
    case WaitKind::timer:
      return Use::idle_by_kind;
    case WaitKind::socket:
    case WaitKind::file:
      return use_of_descriptor(actor, code, descriptor);
    case WaitKind::sleep:
      return use_of_sleep(actor, code);
    case WaitKind::thread:
    case WaitKind::child:
      return actor.duty == Duty::main ? Use::keeps_alive : Use::work;
    case WaitKind::semaphore:
      return code.gives_back() ? Use::work : use_of_signal(kind, actor, code);
    case WaitKind::latch:
    case WaitKind::future:
    case WaitKind::queue:
    case WaitKind::condition:
    case WaitKind::park:
    case WaitKind::native:
      return use_of_signal(kind, actor, code);
    default:
      return Use::work;
  }
}

}  // namespace

Purpose purpose_of(const Actor& actor, const Place& place, const Descriptor* descriptor) {
  const Approach code(place);
  Purpose purpose{.kind = actor.kind,
                  .name = place.api,
                  .is_round = code.is_in_endless_loop(),
                  .goes_on = code.goes_on()};
  if (descriptor != nullptr) {
    if (actor.kind != WaitKind::file_lock) purpose.kind = descriptor->kind;
    purpose.name = descriptor->name;
  } else if (actor.kind >= WaitKind::socket || actor.kind == WaitKind::carrier) {
    purpose.name.clear();
  }
  if (purpose.kind == WaitKind::queue && code.gives_back()) purpose.kind = WaitKind::pool;
  // A library's records tell nothing of what an OS thread does between its calls.
  if (actor.kind == WaitKind::running && actor.activity == Activity::os_thread && actor.own_tid == 0)
    purpose.name = "outside the runtime";
  purpose.use = use_of(purpose.kind, actor, place, code, descriptor);
  purpose.only_polls = code.only_polls();
  purpose.supervises = purpose.kind == WaitKind::latch && code.is_entry();
  purpose.waits_again = code.guard().has_value();
  return purpose;
}

bool has_own_code(const Stack& stack) {
  return std::ranges::count(stack.frames, FrameOrigin::own, &Frame::origin) != 0;
}

FunctionKey function_of(const Frame& frame) { return {frame.file, frame.function}; }

bool is_past(const Stack& stack, const Stack& waiting) {
  constexpr std::size_t kMostTried = 3;
  std::size_t tried = 0;
  for (const Frame& frame : waiting.frames) {
    if (frame.origin != FrameOrigin::own) continue;
    const auto same = std::ranges::find(stack.frames, function_of(frame), function_of);
    if (same != stack.frames.end()) return same->line > frame.line && frame.line > 0;
    if (++tried == kMostTried) break;
  }
  return false;
}

bool takes_turns_with(const Stack& waiting, const Stack& holder, WaitKind holder_waits_for) {
  const auto caller_in = [](const Stack& stack) {
    const auto found = std::ranges::find_if(
        stack.frames, [](const Frame& frame) { return frame.origin != FrameOrigin::runtime; });
    return found != stack.frames.end() ? function_of(*found) : FunctionKey();
  };
  return (holder_waits_for == WaitKind::connection || holder_waits_for == WaitKind::selector ||
          holder_waits_for == WaitKind::queue || holder_waits_for == WaitKind::socket) &&
         caller_in(waiting) == caller_in(holder);
}

}  // namespace pintrace
