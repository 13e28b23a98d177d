#pragma once

#include "runtimes/hotspot/java_places.hpp"
#include "runtimes/hotspot/live_jvm.hpp"

namespace pintrace::hotspot {

struct JavaCensus {
  Census census;
  std::unordered_map<Address, HiddenOwner> hidden_owners;  // by ObjectMonitor
  std::uint64_t first_epoch = 0;
};

// Reads platform threads from the JVM's own list, and virtual ones from the JDK's thread containers. If
// the objects of a `sample` are still where they were, it reads those in place of the containers.
JavaCensus take_java_census(LiveJvm& jvm, JavaPlaces& places, std::span<const ThreadState> sample = {});

}  // namespace pintrace::hotspot
