#include <green/thread_local.hpp>
#include <vector>

#include "api/lifecycle.hpp"

namespace green::detail {

void* find_local(const std::shared_ptr<void>& key) {
  const Task& self = current_task();
  if (self.extras == nullptr) return nullptr;
  const auto found = self.extras->locals.find(key);
  return found != self.extras->locals.end() ? found->second.get() : nullptr;
}

void* add_local(const std::shared_ptr<void>& key, std::shared_ptr<void> value) {
  Task& self = current_task();
  if (self.extras == nullptr) self.extras = std::make_unique<TaskExtras>();
  TaskExtras& extras = *self.extras;
  // Values whose ThreadLocal is gone are dropped whenever the table has doubled. Their destructors may use
  // the table, so they run after the sweep.
  std::vector<std::shared_ptr<void>> orphans;
  if (extras.locals.size() > 2 * extras.locals_after_sweep) {
    for (auto& [owner, held] : extras.locals) {
      if (owner.expired()) orphans.push_back(std::move(held));
    }
    std::erase_if(extras.locals, [](const auto& entry) { return entry.second == nullptr; });
    extras.locals_after_sweep = extras.locals.size();
  }
  return extras.locals.emplace(key, std::move(value)).first->second.get();
}

}  // namespace green::detail
