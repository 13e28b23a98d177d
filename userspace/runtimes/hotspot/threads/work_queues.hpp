#pragma once

#include "runtimes/hotspot/libraries/java_clock.hpp"
#include "runtimes/hotspot/threads/belongings.hpp"

namespace pintrace::hotspot {

// Gives snapshots their executors. The collector moves those, so each is known from one to the next by its
// workers.
class WorkQueues {
 public:
  void add_to(Snapshot& snapshot, LiveJvm& jvm, JavaPlaces& places,
              const std::function<JavaClock()>& read_clock);

 private:
  [[nodiscard]] std::uint32_t key_for(std::span<Actor* const> workers) const;

  std::unordered_map<ActorKey, std::uint32_t> keys_;  // of each worker's queue
};

}  // namespace pintrace::hotspot
