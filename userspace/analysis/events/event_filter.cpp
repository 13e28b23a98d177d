#include "analysis/events/event_filter.hpp"

#include <algorithm>

#include "base/capped_sum.hpp"

namespace pintrace {
namespace {

template <class Value>
bool allows(const std::vector<Value>& list, const Value& value) {
  return list.empty() || std::ranges::find(list, value) != list.end();
}

bool allows_process(const std::vector<NamePattern>& patterns, std::string_view name) {
  // The kernel cuts a process's name to this length, but users type the whole name.
  constexpr std::size_t kLongestName = 15;
  return patterns.empty() || std::ranges::any_of(patterns, [&](const NamePattern& pattern) {
           return pattern.found_in(name) ||
                  (name.size() == kLongestName &&
                   NamePattern(pattern.text().substr(0, kLongestName)).found_in(name));
         });
}

}  // namespace

bool EventFilter::passes(const Event& event) const {
  auto end = event.time.time_since_epoch();
  add_capped(end, event.duration);
  return event.time <= period.end && WallTime(end) >= period.start && allows(types, event.type) &&
         allows(operations, event.operation) && allows(pids, event.pid) &&
         allows_process(processes, event.process_name);
}

bool EventFilter::passes(const Stack& stack) const {
  return frames.empty() ||
         std::ranges::any_of(frames, [&](const NamePattern& pattern) { return pattern.found_in(stack); });
}

bool EventFilter::passes(const Diagnosis& diagnosis) const {
  return diagnosis.time <= period.end && allows(pids, diagnosis.pid) &&
         allows_process(processes, diagnosis.process_name);
}

}  // namespace pintrace
