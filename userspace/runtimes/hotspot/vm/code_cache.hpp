// Reads the JVM's generated code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtimes/hotspot/vm/offsets.hpp"

namespace pintrace::hotspot {

// Where a compiled frame keeps a value, such as an object that it has locked.
struct KeptValue {
  enum class Place { stack, frame_pointer, constant };
  Place place = Place::stack;
  bool narrow = false;
  Address where = 0;  // the offset in the frame, or the address of the constant
};

struct Scope {
  Address method = 0;
  std::uint32_t bytecode = 0;
  std::vector<KeptValue> locks;               // oldest first
  std::optional<KeptValue> first_argument{};  // of a method that is not static, while it is in use
};

// What a return address into generated code stands for.
struct CodeSite {
  enum class Kind { java, stub, upcall, frozen_frames, deoptimized };
  Kind kind = Kind::stub;
  Address frame_size = 0;  // in bytes
  Address offset = 0;  // in the frame: of an upcall's anchor, or of a deoptimized frame's true return address
  std::vector<Scope> scopes;  // innermost first
};

class CodeCache {
 public:
  CodeCache(const Offsets& offsets, const Memory& memory);

  // Returns nothing unless `pc` is where a call returns to.
  [[nodiscard]] std::optional<CodeSite> site_at(Address pc) const;
  // For any instruction of a compiled method: the scopes of the nearest call or safepoint, since
  // only those are on record.
  [[nodiscard]] std::optional<CodeSite> method_around(Address pc) const;
  // The machine code that freezes and thaws frames.
  [[nodiscard]] std::string continuation_stubs() const;
  // A blob with its code, as far as it can be read.
  [[nodiscard]] std::string contents_of(Address blob) const;

 private:
  struct Heap {
    Address start = 0;
    Address end = 0;
    Address segment_map = 0;
    std::uint32_t segment_shift = 0;
  };

  [[nodiscard]] Address blob_at(Address pc) const;
  [[nodiscard]] std::string name_of(Address blob) const;
  [[nodiscard]] Address part_of(Address blob, const CompiledPart& part) const;
  [[nodiscard]] Address upcall_anchor_of(Address blob) const;
  [[nodiscard]] std::vector<Scope> scopes_at(Address blob, Address pc, bool or_near) const;
  [[nodiscard]] std::optional<KeptValue> first_argument_at(Address blob, std::uint32_t offset) const;
  [[nodiscard]] std::vector<KeptValue> locks_at(Address blob, std::uint32_t offset) const;

  const Offsets& offsets_;
  const Memory& memory_;
  std::vector<Heap> heaps_;
};

}  // namespace pintrace::hotspot
