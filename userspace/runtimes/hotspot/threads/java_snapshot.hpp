#pragma once

#include "runtimes/hotspot/threads/java_places.hpp"
#include "runtimes/hotspot/threads/live_jvm.hpp"
#include "runtimes/hotspot/threads/work_queues.hpp"

namespace pintrace::hotspot {

struct JavaSnapshot {
  Snapshot snapshot;
  std::unordered_map<Address, HiddenOwner> hidden_owners;  // by ObjectMonitor
  std::uint64_t first_epoch = 0;
};

struct JavaRequest {
  Pid pid = 0;
  WorkQueues& queues;
  std::span<const Actor> sample{};
  bool with_running_stacks = false;
};

// Reads platform threads from the JVM's own list, and virtual ones from the JDK's thread containers. If
// the objects of a `sample` are still where they were, it reads those in place of the containers.
JavaSnapshot take_java_snapshot(LiveJvm& jvm, JavaPlaces& places, const JavaRequest& request);

}  // namespace pintrace::hotspot
