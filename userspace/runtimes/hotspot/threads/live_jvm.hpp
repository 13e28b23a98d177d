#pragma once

#include "runtimes/hotspot/threads/java_links.hpp"
#include "runtimes/hotspot/vm/steady_reader.hpp"

namespace pintrace::hotspot {

// An unmounted thread that owns a monitor.
struct HiddenOwner {
  std::uint64_t id = 0;
  Address object = 0;
};

// A JVM as it is now, discovered anew, with all that reads its heap. For one thread's use.
struct LiveJvm {
  using Outcome = SteadyReader::Outcome;

  // Throws what Vm throws.
  LiveJvm(const Library& library, const Memory& live, Patience patience)
      : vm(library, PagedMemory(live)), steady(vm, live, patience) {}

  // Goes through the virtual threads. A large list takes longer to read than a busy collector leaves us, so
  // it is split until its parts fit. `read` gets each part, maybe more than once, and `keep` follows its last
  // attempt unless that was disturbed.
  Outcome for_each_part(const std::function<void(std::span<const Address>)>& read,
                        const std::function<void()>& keep, Slice slice = {});
  // The same, for a function that may be run again for a thread, even with one that was disturbed.
  Outcome for_each_virtual_thread(const std::function<void(Address)>& read);
  // Of an ObjectMonitor: the unmounted thread that has its object locked.
  std::unordered_map<Address, HiddenOwner> find_hidden_owners(std::span<const Address> monitors);

  const Vm vm;
  SteadyReader steady;
  ClassCache classes;
  Objects objects{vm, steady.memory(), classes};
  JavaWaits waits{vm, objects};
  JavaLinks links{vm, objects};
  std::uint32_t least_divisor = 1;  // larger parts have been seen not to fit
};

}  // namespace pintrace::hotspot
