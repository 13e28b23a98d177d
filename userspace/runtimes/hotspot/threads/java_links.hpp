#pragma once

#include "runtimes/hotspot/threads/java_waits.hpp"

namespace pintrace::hotspot {

// Reads what the objects of java.util.concurrent tell of a wait that has no owner. Like Objects, it throws
// ReadError.
class JavaLinks {
 public:
  JavaLinks(const Vm& vm, Objects& objects) : vm_(vm), objects_(objects) {}

  // See Actor::mark.
  std::uint64_t mark_of(Address blocker, bool timed);
  // The thread that runs a FutureTask or is being joined, or 0.
  Address thread_behind(Address blocker, WaitKind kind);
  // What those who join this virtual thread are parked on, or 0.
  Address blocker_of_joiners(Address thread);
  // What those are parked on who wait for the CompletableFuture that a frame is to complete.
  std::vector<Address> blockers_behind_completer(Address start, Address end);
  // False once a future has its result.
  bool is_pending(Address blocker);

 private:
  // Returns false if the future has a timeout, so that nobody need complete it.
  bool add_blockers(Address future, std::vector<Address>& blockers, int& steps_left);

  const Vm& vm_;
  Objects& objects_;
};

}  // namespace pintrace::hotspot
