#pragma once

#include "runtimes/hotspot/objects.hpp"

namespace pintrace::hotspot {

// What the JDK keeps of virtual threads that are not mounted.
class VirtualThreads {
 public:
  enum class State {
    elsewhere,  // mounted, on its way to or from a carrier, not started, or finished
    runnable,
    waiting,
    timed,
    blocked  // on a monitor
  };

  VirtualThreads(const Vm& vm, Objects& objects);

  // All that the JDK's thread containers have, in the order of their addresses. Says what is missing.
  std::vector<Address> list(std::vector<std::string>& not_checked);
  State state_of(Address thread);
  [[nodiscard]] bool tells_timeouts() const { return tells_timeouts_; }
  // From JDK 24 on: the ObjectMonitor that the thread unmounted to enter, or 0.
  Address monitor_awaited_by(Address thread);
  // From JDK 24 on: the objects that it had locked, with no ObjectMonitor, when it unmounted.
  std::vector<Address> frozen_locks_of(Address thread);

 private:
  const Vm& vm_;
  Objects& objects_;
  std::map<std::int32_t, State> states_;
  bool tells_timeouts_ = false;
  std::uint32_t waiter_ = 0;
  std::uint32_t lock_count_ = 0;
};

}  // namespace pintrace::hotspot
