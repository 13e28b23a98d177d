#pragma once

#include "model/census.hpp"
#include "runtimes/green/frames.hpp"

namespace pintrace::green {

// Reads the stacks of a live process's threads, and keeps each distinct one once.
class GreenPlaces {
 public:
  // The arguments must outlive it.
  GreenPlaces(const Memory& live, const AddressSpace& space) : live_(live), paged_(live), space_(space) {}

  void begin_census();
  // Gives the thread its place, and the census that place and the thread's monitors. Only an unmounted thread
  // has a stack to read. Returns false if it has run since its record was read.
  bool add(const pintrace_thread& record, ThreadState& thread, Census& census);

 private:
  const Memory& live_;
  PagedMemory paged_;
  const AddressSpace& space_;
  Symbolizer symbolizer_;
  std::map<std::vector<Address>, std::uint32_t> by_code_;
  std::size_t frames_ = 0;
};

}  // namespace pintrace::green
