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
  // result's `not_checked`. The other calls refer to the latest census.
  virtual Census take_census() = 0;
  virtual Read<std::vector<Load>> read_loads() = 0;
  // Whether a fresh read finds the thread, and the resource that it waits for, as the census has them.
  virtual Read<bool> is_unchanged(const ThreadState& thread, const ResourceState* resource) = 0;
  virtual std::vector<std::string> read_names(std::span<const ThreadState* const> threads) = 0;
  // Fills in the stack and the monitors. The stack is empty if the thread is running.
  virtual void read_stack(const ThreadState& thread, ThreadView& view) = 0;
  // Lets the process go on for a while.
  virtual void wait(Nanos time) = 0;
};

}  // namespace pintrace
