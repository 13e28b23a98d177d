#pragma once

#include <map>

#include "model/event.hpp"
#include "system/kernel/capture_source.hpp"

namespace pintrace {

// Names the kernel stacks of captures. For the capture thread.
class KernelStacks {
 public:
  explicit KernelStacks(CaptureSource& kernel) : kernel_(kernel) {}

  // Returns null if the capture has none.
  std::shared_ptr<const Stack> of(const Capture& capture);

 private:
  using Addresses = std::array<Address, KERNEL_STACK_DEPTH>;

  CaptureSource& kernel_;
  std::map<Addresses, std::shared_ptr<const Stack>> stacks_;
};

}  // namespace pintrace
