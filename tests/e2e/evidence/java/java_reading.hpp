#pragma once

#include "harness/java.hpp"
#include "model/snapshot.hpp"
#include "runtimes/thread_reader.hpp"

// Runs a program of the folder `programs`, and takes a snapshot once it has said that it is ready.
class JavaReading : public Jvms, public testing::WithParamInterface<int> {
 protected:
  // `jars` are in Debian's folder, and `wrapper` is a command that runs the rest.
  void read(const std::string& program, const Words& jars = {}, const Words& flags = {},
            const Words& wrapper = {});
  void read_command(const Words& command);

  // These throw if there is none.
  [[nodiscard]] const pintrace::Actor& thread(const std::string& name) const;
  [[nodiscard]] const pintrace::Place& place_of(const std::string& name) const {
    return *snapshot.places.at(thread(name).place);
  }

  std::optional<Child> target;
  std::unique_ptr<pintrace::ThreadReader> reader;
  pintrace::Snapshot snapshot;
};

// The oldest and the newest, and the one between that has its own layout of bytecode's caches.
#define ON_EACH_JDK(suite) \
  INSTANTIATE_TEST_SUITE_P(Jdk, suite, testing::Values(17, 21, 25), testing::PrintToStringParamName())
