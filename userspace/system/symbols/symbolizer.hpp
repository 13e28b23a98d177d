#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "model/event.hpp"
#include "system/process/address_space.hpp"
#include "system/symbols/unwind_rule.hpp"

namespace pintrace {

class Module;

// The physical frames of a stack, innermost first. Inlined functions are not yet expanded.
struct NativeStack {
  std::vector<Address> code;  // an address inside the call, or the interrupted instruction
  std::vector<Address> ends;  // the first byte above each frame
  Address start = 0;
  Registers last{};  // of the frame at which unwinding stopped
  bool truncated = false;
};

// A stack with names, and where each native frame's functions begin in it.
struct NamedStack {
  std::shared_ptr<const Stack> stack;
  std::vector<int> first_frame;  // one more than there are native frames; negative for those trimmed away
};

// Unwinds copied stacks and names their frames. For one thread's use.
class Symbolizer {
 public:
  static constexpr std::size_t kMostFrames = 1024;
  // Lets a runtime mark its own frames. Returns how many of the innermost ones to drop.
  using Polish = std::size_t (*)(std::span<Frame> frames);

  Symbolizer();
  Symbolizer(const Symbolizer&) = delete;
  Symbolizer& operator=(const Symbolizer&) = delete;
  ~Symbolizer();

  NativeStack unwind(const AddressSpace& space, Registers registers, const Memory& stack);
  // The result is good until the next call.
  const NamedStack& name(const AddressSpace& space, const NativeStack& native, Polish polish);
  std::vector<Frame> frames_at(const AddressSpace& space, Address code);

  // Drops the names of unloaded code that no event has used in this epoch or the one before.
  void end_epoch();

 private:
  struct KeptModule {
    std::unique_ptr<Module> module;
    std::uint64_t last_epoch = 0;
  };

  Module* module_of(const Mapping* mapping);

  std::uint64_t epoch_ = 0;
  std::map<const MappedFile*, KeptModule> modules_;
  // By the code addresses, followed by whether the stack is cut, the address space's version and the polish.
  std::map<std::vector<Address>, NamedStack> stacks_;
  std::size_t cached_frames_ = 0;
};

}  // namespace pintrace
