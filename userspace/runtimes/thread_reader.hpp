#pragma once

#include <span>

#include "base/read.hpp"
#include "base/time.hpp"
#include "model/census.hpp"

namespace pintrace {

// Reads the threads of a live process, which goes on meanwhile. For the dump thread.
class ThreadReader {
 public:
  // More threads than this are not read, and the census says so.
  static constexpr std::size_t kMostThreads = 2'000'000;

  virtual ~ThreadReader() = default;

  // It starts from nothing, so that two censuses are independent. Whatever it could not read is in the
  // result's `not_checked`.
  virtual Census take_census() = 0;
  // Another census, which may use what the last has learned of the code. If `sample` is not empty, the
  // result need have only those of its threads that are still alive.
  virtual Census look_again(std::span<const ThreadState> sample) = 0;
  // It never waits.
  virtual Read<Pause> read_pause() { return Pause(); }
  virtual Read<std::vector<Load>> read_loads() = 0;
  // Whether a fresh read finds the thread, and the resource that it waits for, as the latest census has
  // them.
  virtual Read<bool> is_unchanged(const ThreadState& thread, const ResourceState* resource) = 0;
  virtual std::vector<std::string> read_names(std::span<const ThreadState* const> threads) = 0;
  // Lets the process go on for a while.
  virtual void wait(Nanos time) = 0;
};

}  // namespace pintrace
