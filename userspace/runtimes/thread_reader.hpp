#pragma once

#include <span>

#include "model/census.hpp"

namespace pintrace {

// Reads the threads of a live process, which goes on meanwhile.
class ThreadReader {
 public:
  // More threads than this are not looked at, and the census says so.
  static constexpr std::size_t kMostThreads = 2'000'000;

  virtual ~ThreadReader() = default;

  virtual Census take_census() = 0;
  virtual std::vector<Load> read_loads() = 0;
  // Whether a fresh look finds the thread, and the resource that it waits for, as the census has them.
  virtual bool is_unchanged(const ThreadState& thread, const ResourceState* resource) = 0;
  virtual std::vector<std::string> read_names(std::span<const ThreadState* const> threads) = 0;
  // Fills in the stack and the monitors. The stack is empty if the thread is running.
  virtual void read_stack(const ThreadState& thread, ThreadView& view) = 0;
};

}  // namespace pintrace
