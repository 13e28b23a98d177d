#pragma once

#include <map>
#include <memory>

#include "runtimes/hotspot/stacks/origins.hpp"

namespace pintrace::hotspot {

// The stacks of the last few events. Naming a stack takes many times as long as finding its frames, and a
// flood of events has few that differ.
class RecentStacks {
 public:
  RecentStacks(const Vm& vm, const Memory& live) : origins_(vm, live) {}

  // `java` has only found its frames. `on_top` has the native ones, or is null.
  std::shared_ptr<const Stack> name(JavaStack& java, const std::shared_ptr<const Stack>& on_top);

 private:
  struct Entry {
    std::shared_ptr<const Stack> stack;
    std::shared_ptr<const Stack> on_top;  // kept, so that no other gets its address
  };

  Origins origins_;
  std::map<std::vector<std::uint64_t>, Entry> stacks_;
  std::size_t frames_ = 0;
  Nanos good_until_{};
};

}  // namespace pintrace::hotspot
