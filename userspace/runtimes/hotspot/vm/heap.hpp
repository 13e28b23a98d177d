#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/event.hpp"
#include "runtimes/hotspot/vm/vm.hpp"

namespace pintrace::hotspot {

// Frames that are frozen in the heap: the words from `start` to `end`.
struct Chunk {
  Address start = 0;
  Address end = 0;
};

// Reads Java objects, from a capture or the live JVM, by the code that the kernel copies them with. A null
// pointer is absent.
class Heap {
 public:
  // One kind of ZGC has several addresses for an object. A capture has only the one that the kernel used.
  enum class Addresses { as_copied, plain };

  Heap(const Vm& vm, const Memory& memory, Addresses addresses = Addresses::as_copied)
      : vm_(vm), layout_(vm.layout), memory_(memory), addresses_(addresses) {}

  // The one to compare and to show.
  [[nodiscard]] Address plain(Address object) const;

  Read<Address> follow_handle(Address handle) const;
  Read<Address> follow_field(Address object, std::uint32_t offset) const;
  // For a pointer as the heap stores it, once it is 64 bits wide.
  Read<Address> follow_pointer(Address pointer) const;
  // Where an object that a stack has locked is now. A stack's pointer does not say whether it is stale.
  [[nodiscard]] Address follow_locked(Address pointer) const;
  // An old copy is what the collector has left in the place of an object that it has moved.
  enum class OldCopies { accepted, refused };
  Read<Address> class_of(Address object, OldCopies old_copies = OldCopies::accepted) const;

  // Of the java.lang.Thread that a JavaThread's handle leads to. Nothing if even its id cannot be read.
  [[nodiscard]] std::optional<ThreadName> thread_at(Address handle) const;
  // Of a java.lang.String, as far as its first `most_bytes`.
  Read<std::string> text_of(Address string, std::size_t most_bytes) const;
  // Of a java.lang.Thread.
  Read<std::string> name_of(Address thread) const;
  // Of a virtual thread's object, newest first, as far as they can be read.
  [[nodiscard]] std::vector<Chunk> frozen_frames_of(Address thread) const;

 private:
  [[nodiscard]] Address result(Address object) const {
    return addresses_ == Addresses::plain ? plain(object) : object;
  }

  const Vm& vm_;
  const jvm_layout& layout_;
  const Memory& memory_;
  Addresses addresses_;
};

}  // namespace pintrace::hotspot
