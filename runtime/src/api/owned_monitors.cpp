#include <algorithm>
#include <green/error.hpp>
#include <green/monitor.hpp>
#include <green/thread.hpp>
#include <mutex>
#include <unordered_set>

#include "scheduling/task.hpp"

namespace green {

// The target takes its task's lock only briefly, to unlink an entry. So this never waits for the target to
// run or to end a pin.
std::vector<OwnedMonitor> Thread::owned_monitors_with_depths() const {
  std::vector<OwnedMonitor> owned;
  {
    const std::lock_guard held(task().lock);
    const detail::Task& target = live_task();
    // Under the lock, entries can only be added. If the head is unchanged, both values were read at one
    // moment.
    const auto head = [&] { return __atomic_load_n(&target.record.holds, __ATOMIC_ACQUIRE); };
    const pintrace_hold* newest = nullptr;
    const Monitor* awaited = nullptr;
    do {
      newest = head();
      awaited = target.waiting_on.load(std::memory_order_acquire);
    } while (newest != head());
    int scopes = 0;
    for (const pintrace_hold* entry = newest; entry != nullptr; entry = entry->next) {
      const auto& acquisition = *reinterpret_cast<const detail::Acquisition*>(entry);
      const int depth = entry->frame != nullptr ? scopes++ : -1;
      if (acquisition.monitor == awaited) continue;
      owned.push_back({acquisition.monitor, acquisition.monitor->class_name(), depth, acquisition.location});
    }
  }
  // A monitor is listed at its innermost Synchronized scope. It gets depth -1 only if it has no such scope.
  std::ranges::stable_partition(owned, [](const OwnedMonitor& entry) { return entry.depth >= 0; });
  std::unordered_set<const Monitor*> seen;
  std::erase_if(owned, [&](const OwnedMonitor& entry) { return !seen.insert(entry.monitor).second; });
  return owned;
}

std::vector<const Monitor*> Thread::owned_monitors() const {
  std::vector<const Monitor*> monitors;
  for (const OwnedMonitor& entry : owned_monitors_with_depths()) monitors.push_back(entry.monitor);
  return monitors;
}

}  // namespace green
