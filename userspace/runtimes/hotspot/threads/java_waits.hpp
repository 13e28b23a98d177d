#pragma once

#include <unordered_map>

#include "model/snapshot.hpp"
#include "runtimes/hotspot/threads/virtual_threads.hpp"

namespace pintrace::hotspot {

// What a thread waits for.
struct Awaited {
  WaitKind kind = WaitKind::lock;
  Address address = 0;  // of the object or the class; 0 if it waits for nothing that can have an owner
  Address monitor = 0;  // the ObjectMonitor
};

struct JavaThreadState {
  Actor state;  // its handle is its JavaThread if it has one, and otherwise its object
  Address object = 0;
  Awaited awaited;
  Address blocker = 0;  // what it is parked on, or the object on which it is in Object.wait
};

struct JavaResourceState {
  Resource state;
  // Threads that it leads to, and that may be in no list.
  std::vector<Address> threads;
  // Of a monitor that was locked before anyone waited, so that only its owner knows. That one has unmounted.
  bool owner_is_hidden = false;
};

// Reads one thread or one resource from the live JVM. Like Objects, it throws ReadError.
class JavaWaits {
 public:
  JavaWaits(const Vm& vm, Objects& objects) : vm_(vm), objects_(objects), virtual_(vm, objects) {}

  VirtualThreads& virtual_threads() { return virtual_; }
  std::uint64_t id_of(Address thread) { return objects_.number<std::uint64_t>(thread, "tid"); }

  // These two give a thread only the kind of wait that the JVM itself knows of.
  // Of the thread that it runs. Nothing while it has no java.lang.Thread yet.
  std::optional<JavaThreadState> read_java_thread(Address java_thread);
  // Nothing unless it is a virtual thread that is alive. If it is mounted, the result says no more than that.
  std::optional<JavaThreadState> read_unmounted(Address thread);
  JavaResourceState read_resource(const Awaited& awaited);
  Awaited read_monitor(Address monitor);

 private:
  // The object that has a platform thread's status.
  Address holder_of(Address thread);
  Awaited lock_behind(Address blocker);
  bool has_ended(Address thread);
  Awaited class_awaited_by(Address thread);
  std::uint64_t id_on(Address java_thread);
  JavaResourceState read_monitor_owner(const Awaited& awaited);
  JavaResourceState read_lock_owner(Address synchronizer);

  const Vm& vm_;
  Objects& objects_;
  VirtualThreads virtual_;
};

}  // namespace pintrace::hotspot
