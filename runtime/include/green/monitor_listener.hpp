#pragma once

#include <chrono>
#include <green/monitor.hpp>
#include <memory>
#include <optional>

namespace green {

// Is told of contention on every monitor in the process. Each call runs on the thread that contends, which
// Thread::current() names. A listener must not throw. Its own use of monitors is not reported.
class MonitorListener {
 public:
  virtual ~MonitorListener() = default;

  // Before the thread waits to enter, and after it has entered.
  virtual void contended_enter(const Monitor& /*monitor*/) {}
  virtual void contended_entered(const Monitor& /*monitor*/) {}
  // Before wait() releases the monitor, and after it has taken it again.
  virtual void wait(const Monitor& /*monitor*/, std::optional<std::chrono::nanoseconds> /*timeout*/) {}
  virtual void waited(const Monitor& /*monitor*/, bool /*timed_out*/) {}
};

// Registers a listener for the life of a scope. Calls under way at its end keep the listener alive.
class MonitorListening {
 public:
  explicit MonitorListening(std::shared_ptr<MonitorListener> listener);
  MonitorListening(const MonitorListening&) = delete;
  MonitorListening& operator=(const MonitorListening&) = delete;
  ~MonitorListening();

 private:
  std::shared_ptr<MonitorListener> listener_;
};

}  // namespace green
