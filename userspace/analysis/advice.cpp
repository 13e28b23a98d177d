#include "analysis/advice.hpp"

#include <fmt/core.h>

#include "analysis/short_name.hpp"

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

std::string advice_on(const Event& event) {
  if (event.culprit) return advice_on(*event.culprit);
  if (event.in_lock_cycle) return std::string(kLockOrderAdvice);
  if (event.type == EventType::monitor_wait) return {};
  // A monitor that has not come free may be in a deadlock, which nothing else would mend.
  if (event.type == EventType::monitor_enter)
    return event.ongoing ? "" : "Hold this monitor for less time, or split it.";
  if (event.on_loop) return advice_on_loop(event);
  const Blame blame = blame_of(event);
  return event.runtime == RuntimeKind::green ? advice_on_green(event, blame) : advice_on_java(event, blame);
}

}  // namespace pintrace
