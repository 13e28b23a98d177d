#pragma once

#include "base/time.hpp"
#include "bpf/records.h"
#include "target/memory.hpp"

namespace pintrace {

// An event before decoding: its times, and a copy of the memory that explains it.
struct Capture {
  capture_header header{};
  MemoryImage memory;

  [[nodiscard]] Nanos start() const { return Nanos(header.start_ns); }
  [[nodiscard]] Nanos end() const { return Nanos(header.end_ns); }
  [[nodiscard]] bool has(capture_flag flag) const { return (header.flags & flag) != 0; }

  // Brings an open event up to a later look at it.
  void update_times(const capture_header& later) {
    header.end_ns = later.end_ns;
    header.sleep_ns = later.sleep_ns;
    header.runqueue_ns = later.runqueue_ns;
  }
};

}  // namespace pintrace
