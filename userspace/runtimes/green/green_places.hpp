#pragma once

#include "model/snapshot.hpp"
#include "runtimes/green/frames.hpp"
#include "runtimes/place_table.hpp"
#include "runtimes/snapshot_builder.hpp"

namespace pintrace::green {

// Reads the stacks of a live process's threads, and keeps each distinct one once.
class GreenPlaces {
 public:
  // The arguments must outlive it.
  GreenPlaces(const Memory& live, const AddressSpace& space) : live_(live), paged_(live), space_(space) {}

  void begin_snapshot() { table_ = {}; }
  // Gives the thread its place, and the snapshot the thread's monitors. Only an unmounted thread
  // has a stack to read. Returns false if it has run since its record was read.
  bool add(const pintrace_thread& record, Actor& thread, SnapshotBuilder& builder);
  void give_to(Snapshot& snapshot) const { table_.give_to(snapshot); }

 private:
  const Memory& live_;
  PagedMemory paged_;
  const AddressSpace& space_;
  Symbolizer symbolizer_;
  PlaceTable<> table_;
};

}  // namespace pintrace::green
