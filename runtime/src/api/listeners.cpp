#include "api/listeners.hpp"

#include <algorithm>
#include <green/error.hpp>
#include <mutex>
#include <vector>

namespace green {
namespace {

using Listeners = std::vector<std::shared_ptr<MonitorListener>>;

struct Registry {
  std::mutex mutex;
  Listeners listeners;
};

Registry& registry() { return detail::never_destroyed<Registry>(); }

}  // namespace

std::atomic<bool> detail::any_listener{false};

void detail::call_listeners(Task& self, const std::function<void(MonitorListener&)>& call) noexcept {
  if (self.in_listener) return;
  std::unique_lock held(registry().mutex);
  const Listeners listeners = registry().listeners;
  held.unlock();
  self.in_listener = true;
  for (const auto& listener : listeners) call(*listener);
  self.in_listener = false;
}

MonitorListening::MonitorListening(std::shared_ptr<MonitorListener> listener)
    : listener_(std::move(listener)) {
  if (listener_ == nullptr) throw Error(Errc::invalid_argument, "the listener is null");
  const std::lock_guard held(registry().mutex);
  registry().listeners.push_back(listener_);
  detail::any_listener = true;
}

MonitorListening::~MonitorListening() {
  const std::lock_guard held(registry().mutex);
  Listeners& listeners = registry().listeners;
  listeners.erase(std::ranges::find(listeners, listener_));
  detail::any_listener = !listeners.empty();
}

}  // namespace green
