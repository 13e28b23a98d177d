#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/event.hpp"
#include "runtimes/hotspot/vm.hpp"

namespace pintrace::hotspot {

// Frames that are frozen in the heap: the words from `start` to `end`.
struct Chunk {
  Address start = 0;
  Address end = 0;
};

// Reads Java objects, from a capture or the live JVM, along the paths that bpf/hotspot_copy.h copies.
class Heap {
 public:
  Heap(const Vm& vm, const Memory& memory) : vm_(vm), layout_(vm.layout), memory_(memory) {}

  [[nodiscard]] Address follow_handle(Address handle) const;
  // For a pointer as the heap stores it.
  [[nodiscard]] Address follow_pointer(Address pointer) const;
  [[nodiscard]] Address follow_field(Address object, std::uint32_t offset) const;
  [[nodiscard]] bool may_be_stale(Address field) const;
  [[nodiscard]] Address current_copy(Address object) const;
  // Returns 0 if the object's header cannot be read.
  [[nodiscard]] Address class_of(Address object) const;

  // Of the thread that a JavaThread is running.
  [[nodiscard]] std::optional<ThreadName> thread_on(Address java_thread) const;
  // Of a java.lang.Thread.
  [[nodiscard]] std::optional<ThreadName> identity_of(Address thread) const;
  // Of a virtual thread's object, newest first.
  [[nodiscard]] std::vector<Chunk> frozen_frames_of(Address thread) const;

 private:
  [[nodiscard]] std::optional<std::string> name_of(Address thread) const;

  const Vm& vm_;
  const jvm_layout& layout_;
  const Memory& memory_;
};

}  // namespace pintrace::hotspot
