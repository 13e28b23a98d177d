#include <algorithm>
#include <green/error.hpp>
#include <green/monitor.hpp>
#include <green/thread.hpp>
#include <mutex>
#include <unordered_set>

#include "scheduling/task.hpp"

namespace green {

// The target holds its lock only to unlink an entry, so this never waits for it to run or unpin.
std::vector<OwnedMonitor> Thread::owned_monitors_with_depths() const {
  std::vector<OwnedMonitor> owned;
  {
    const std::lock_guard held(task().lock);
    const detail::Task& target = live_task();
    // Entries can only be added now, so an unchanged head means that both values are of one moment.
    const auto head = [&] { return __atomic_load_n(&target.record.holds, __ATOMIC_ACQUIRE); };
    const pintrace_hold* newest = nullptr;
    const Monitor* awaited = nullptr;
    do {
      newest = head();
      awaited = target.waiting_on.load(std::memory_order_acquire);
    } while (newest != head());
    int scopes = 0;
    for (const pintrace_hold* entry = newest; entry != nullptr; entry = entry->next) {
      const auto& hold = *reinterpret_cast<const detail::Hold*>(entry);
      const int depth = entry->frame != nullptr ? scopes++ : -1;
      if (hold.monitor == awaited) continue;
      owned.push_back({hold.monitor, hold.monitor->class_name(), depth, hold.location});
    }
  }
  // A monitor counts at its innermost scope, and as frameless only if it has none.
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
