#pragma once

#include "runtimes/hotspot/live_jvm.hpp"

namespace pintrace::hotspot {

// A census, and where its threads were found.
struct JavaCensus {
  Census census;
  std::unordered_map<ThreadKey, Address> objects;  // their java.lang.Threads, which may have moved since
  std::unordered_map<Address, ThreadKey> hidden_owners;  // by ObjectMonitor
  // Of some that a dump is likely to show, since they may have ended by then.
  std::unordered_map<ThreadKey, std::string> names;
  std::uint64_t first_epoch = 0;
};

// Reads platform threads from the JVM's own list, and virtual ones from the JDK's thread containers.
JavaCensus take_java_census(LiveJvm& jvm);

}  // namespace pintrace::hotspot
