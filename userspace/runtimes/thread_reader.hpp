#pragma once

#include <span>

#include "base/read.hpp"
#include "base/time.hpp"
#include "model/snapshot.hpp"

namespace pintrace {

// Reads the threads of a live process, which goes on meanwhile. For the dump thread.
class ThreadReader {
 public:
  virtual ~ThreadReader() = default;

  // It starts from nothing, so that two snapshots are independent. Whatever it could not read is in the
  // result's `gaps`.
  virtual Snapshot take_snapshot() = 0;
  // Another snapshot, which may use what the last has learned of the code. If `sample` is not empty, the
  // result need have only those of its threads that are still alive.
  virtual Snapshot look_again(std::span<const Actor> sample) = 0;
  // It never waits.
  virtual Read<Pause> read_pause() { return Pause(); }
  virtual Read<std::vector<Load>> read_loads() = 0;
  // Whether a fresh read finds the thread, and the resource that it waits for, as the latest snapshot has
  // them.
  virtual Read<bool> is_unchanged(const Actor& thread, const Resource* resource) = 0;
  virtual std::vector<std::string> read_names(std::span<const Actor* const> threads) = 0;
  // Lets the process go on for a while.
  virtual void wait(Nanos time) = 0;
};

}  // namespace pintrace
