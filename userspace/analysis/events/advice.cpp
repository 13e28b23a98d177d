#include "analysis/events/advice.hpp"

#include "runtimes/catalog/catalog.hpp"

namespace pintrace {

std::string advice_on(const Event& event) {
  if (event.culprit) return advice_on(*event.culprit);
  if (event.in_lock_cycle) return std::string(kLockOrderAdvice);
  if (event.type == EventType::monitor_wait) return {};
  // A monitor that has not come free may be in a deadlock, which nothing else would mend.
  if (event.type == EventType::monitor_enter)
    return event.ongoing ? "" : "Hold this monitor for less time, or split it.";
  return descriptor_of(event.scheduler).advise(event);
}

}  // namespace pintrace
