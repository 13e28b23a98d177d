#pragma once

#include <map>

#include "model/event.hpp"
#include "system/kernel/kernel.hpp"

namespace pintrace {

// Names the kernel stacks of captures. For the capturing thread.
class KernelStacks {
 public:
  explicit KernelStacks(Kernel& kernel) : kernel_(kernel) {}

  // Returns null if the capture has none.
  std::shared_ptr<const Stack> of(const Capture& capture);

 private:
  using Addresses = std::array<Address, KERNEL_STACK_DEPTH>;

  Kernel& kernel_;
  std::map<Addresses, std::shared_ptr<const Stack>> stacks_;
};

}  // namespace pintrace
