#include "runtimes/descriptor/advising.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analysis/frames/short_name.hpp"

namespace pintrace {

std::string mention_other_pinner(const Event& event, const Pinner& advised) {
  const Stack& stack = *event.stack;
  const std::string_view advised_library = library_of(stack, advised.depth);
  for (const Pinner& other : pinners_of(event)) {
    const std::string_view library = library_of(stack, other.depth);
    const bool is_same = other.is_by_monitor() == advised.is_by_monitor() &&
                         (other.depth == advised.depth || (!library.empty() && library == advised_library));
    if (is_same) continue;
    return fmt::format(" {}{} pins here too, and needs a fix of its own.",
                       short_name(stack.frames[other.depth]),
                       library.empty() ? "" : fmt::format(" ({})", library));
  }
  return {};
}

bool calls_into(const Event& event, std::string_view part) {
  const auto called = std::span(event.stack->frames).first(own_frame_from(*event.stack).value_or(0));
  return std::ranges::any_of(
      called, [&](const Frame& frame) { return frame.function.find(part) != std::string::npos; });
}

bool waits_in_own_code(const Event& event) {
  const std::vector<Frame>& frames = event.stack->frames;
  return !frames.empty() && frames[waiting_frame(*event.stack)].origin == FrameOrigin::own;
}

}  // namespace pintrace
