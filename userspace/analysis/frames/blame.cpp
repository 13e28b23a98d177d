#include "analysis/frames/blame.hpp"

#include <algorithm>
#include <tuple>

namespace pintrace {
namespace {

template <class Test>
std::optional<std::size_t> find_frame(const Stack& stack, std::size_t from, Test test) {
  for (std::size_t depth = from; depth < stack.frames.size(); ++depth) {
    if (test(stack.frames[depth])) return depth;
  }
  return std::nullopt;
}

std::optional<std::size_t> find_origin(const Stack& stack, FrameOrigin origin, std::size_t from = 0) {
  return find_frame(stack, from, [&](const Frame& frame) { return frame.origin == origin; });
}

// For a cause whose frame the runtime has not told.
std::optional<Pinner> guess_pinner(const Event& event, Cause cause) {
  const Stack& stack = *event.stack;
  const auto at = [](PinKind kind, std::optional<std::size_t> depth) {
    return depth ? std::optional(Pinner{kind, *depth}) : std::nullopt;
  };
  const auto is_initializer = [](const Frame& frame) { return frame.function.ends_with(".<clinit>"); };
  const auto is_native_method = [](const Frame& frame) {
    return frame.language == Language::java && frame.line == 0 && !frame.file.empty();
  };
  switch (cause) {
    case Cause::native_frame:
      return at(PinKind::native_frame, find_frame(stack, 1, is_native_method));
    case Cause::class_initializer:
      return at(PinKind::initializer, find_frame(stack, 0, is_initializer));
    case Cause::critical_section:
      // A JVM keeps only a count of them, so the wait is all that there is to show.
      return at(PinKind::critical_section, waiting_frame(stack));
    case Cause::monitor_operation:
      return at(event.operation == Operation::monitor_wait ? PinKind::monitor_wait : PinKind::monitor_enter,
                waiting_frame(stack));
    case Cause::class_init_wait:
      return at(PinKind::class_wait, waiting_frame(stack));
    case Cause::declared:
      return at(PinKind::declared, waiting_frame(stack));
    case Cause::suspended:
      return at(PinKind::suspended, waiting_frame(stack));
    case Cause::monitor_held:
      break;
  }
  return std::nullopt;
}

bool explains(PinKind kind, Cause cause, const Event& event) {
  switch (kind) {
    case PinKind::monitor_enter:
    case PinKind::monitor_wait:
      return cause == Cause::monitor_operation;
    case PinKind::initializer:
      return cause == Cause::class_initializer;
    case PinKind::class_loading:
      return cause == Cause::native_frame ||
             (cause == Cause::monitor_operation && event.operation == Operation::monitor_enter);
    case PinKind::native_frame:
      return cause == Cause::native_frame;
    case PinKind::critical_section:
      return cause == Cause::critical_section;
    case PinKind::declared:
      return cause == Cause::declared;
    default:
      return false;
  }
}

// The runtime calls a class loader as it does an initializer, whoever needs the class. If the loader is the
// user's, that is the place to change, also for the monitor that was taken on the way in.
void move_to_own_loader(const Stack& stack, std::vector<Pinner>& pinners) {
  for (const Pinner load : std::vector(pinners)) {
    if (load.kind != PinKind::class_loading) continue;
    std::size_t depth = load.depth;
    while (depth > 0 && stack.frames[depth - 1].origin == FrameOrigin::runtime) --depth;
    if (depth == 0 || stack.frames[depth - 1].origin != FrameOrigin::own) continue;
    for (Pinner& pinner : pinners) {
      if (pinner.depth >= depth && pinner.depth <= load.depth) pinner.depth = depth - 1;
    }
  }
}

}  // namespace

std::vector<Pinner> pinners_of(const Event& event) {
  std::vector<Pinner> pinners;
  const auto add = [&](PinKind kind, int depth, const HeldMonitor* monitor) {
    const bool is_there = depth >= 0 && depth < std::ssize(event.stack->frames);
    if (is_there) pinners.push_back({kind, static_cast<std::size_t>(depth), monitor});
    return is_there;
  };
  for (const Cause cause : event.causes) {
    bool found = false;
    for (const PinningFrame& frame : event.pinning_frames) {
      if (explains(frame.kind, cause, event)) found |= add(frame.kind, frame.depth, nullptr);
    }
    for (const HeldMonitor& held : event.held_monitors) {
      if (cause == Cause::monitor_held) add(PinKind::monitor, held.depth, &held);
    }
    if (const auto guess = found || event.stack->frames.empty() ? std::nullopt : guess_pinner(event, cause))
      pinners.push_back(*guess);
  }
  move_to_own_loader(*event.stack, pinners);
  return pinners;
}

Blame blame_of(const Event& event) {
  const Stack& stack = *event.stack;
  const std::vector<Pinner> pinners = pinners_of(event);
  const auto chosen = std::ranges::max_element(pinners, {}, [&](const Pinner& pinner) {
    const auto own = find_origin(stack, FrameOrigin::own, pinner.depth);
    return std::tuple(pinner.monitor != nullptr && pinner.monitor->awaited, own == pinner.depth,
                      own.has_value(), pinner.depth, !pinner.is_by_monitor());
  });
  if (chosen == pinners.end()) return {own_frame_from(stack), std::nullopt};
  return {own_frame_from(stack, chosen->depth), *chosen};
}

const Frame& blamed_frame(const Event& event) {
  static const Frame kNoFrame;
  const auto depth = blame_of(event).depth;
  return depth ? event.stack->frames[*depth] : kNoFrame;
}

std::optional<std::size_t> own_frame_from(const Stack& stack, std::size_t from) {
  if (from >= stack.frames.size()) return std::nullopt;
  auto found = find_origin(stack, FrameOrigin::own, from);
  if (!found) found = find_origin(stack, FrameOrigin::own);
  if (!found) found = find_origin(stack, FrameOrigin::library, from);
  return found.value_or(from);
}

std::size_t waiting_frame(const Stack& stack, std::size_t from) {
  return find_frame(stack, from, [](const Frame& frame) { return frame.origin != FrameOrigin::runtime; })
      .value_or(from);
}

std::string_view library_of(const Stack& stack, std::size_t depth) {
  const Frame& frame = stack.frames[waiting_frame(stack, depth)];
  return frame.origin == FrameOrigin::library ? frame.module : std::string_view();
}

}  // namespace pintrace
