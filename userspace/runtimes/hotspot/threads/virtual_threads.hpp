#pragma once

#include <map>

#include <functional>
#include "runtimes/hotspot/vm/objects.hpp"

namespace pintrace::hotspot {

// What the JDK keeps of virtual threads that are not mounted. Like Objects, it throws ReadError.
class VirtualThreads {
 public:
  enum class State {
    none,  // it is a platform thread, or has not been started
    ended,
    running,  // mounted, or on its way to or from a carrier
    runnable,
    parked,
    timed,
    in_object_wait,
    blocked  // on a monitor
  };

  VirtualThreads(const Vm& vm, Objects& objects) : vm_(vm), objects_(objects) {}

  // Whether the JDK lists the threads that were started outside an executor.
  [[nodiscard]] bool tracks_all() const;
  // Those of the JDK's thread containers that are in the slice, in the order of their addresses. Some may be
  // platform threads.
  std::vector<Address> list(std::size_t most, Slice slice);
  State state_of(Address thread);
  // From JDK 25 on, the end of a timeout is itself a task that needs a carrier. `queued` are the scheduler's.
  bool is_overdue(Address thread, const std::function<std::span<const Address>()>& queued);

  // The rest are for a JVM whose monitors do not pin.

  // The ObjectMonitor that the thread unmounted to enter, or 0.
  Address monitor_awaited_by(Address thread);
  // For a thread `in_object_wait`: whether it waits for another's class initializer.
  bool awaits_initializer(Address thread);
  // The objects that it had locked when it unmounted, and some addresses that are no objects.
  std::vector<Address> frozen_locks_of(Address thread);

 private:
  void read_states();

  const Vm& vm_;
  Objects& objects_;
  std::map<std::int32_t, State> states_;
};

}  // namespace pintrace::hotspot
