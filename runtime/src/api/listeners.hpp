#pragma once

#include <atomic>
#include <functional>
#include <green/monitor_listener.hpp>

#include "scheduling/task.hpp"

namespace green::detail {

extern std::atomic<bool> any_listener;

void call_listeners(Task& self, const std::function<void(MonitorListener&)>& call) noexcept;

template <class Call>
void tell_listeners(Task& self, Call call) noexcept {
  if (any_listener.load(std::memory_order_relaxed)) call_listeners(self, call);
}

}  // namespace green::detail
