#pragma once

#include <memory>

#include "base/fd.hpp"
#include "bpf/abi/records.h"
#include "system/process/memory.hpp"

namespace pintrace {

struct ThreadSample {
  capture_registers registers{};
  Address interpreter_position = 0;  // the register in which HotSpot keeps that
  std::vector<std::byte> stack;      // its top, from the stack pointer on
};

// Has a timer's interrupt copy the registers and the stack of one thread as it runs its own code. The thread
// is neither stopped nor signalled.
class ThreadSampler {
 public:
  // A sample comes after each `period` on a CPU. Nothing if the thread has ended, or the kernel refuses.
  static std::optional<ThreadSampler> open(Pid tid, Nanos period);

  // Those that have come since the last call, as far as there was room.
  std::vector<ThreadSample> take();

 private:
  ThreadSampler(Fd event, std::shared_ptr<void> ring) : event_(std::move(event)), ring_(std::move(ring)) {}

  Fd event_;
  std::shared_ptr<void> ring_;
};

}  // namespace pintrace
