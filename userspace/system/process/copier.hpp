#pragma once

#include "bpf/copying/copy.h"
#include "system/process/memory.hpp"

namespace pintrace {

// Runs the copying code of bpf/runtimes/ in userspace, in the place of the kernel's slot.
class Copier {
 public:
  // It only reads.
  explicit Copier(const Memory& source) : source_(source) {}
  Copier(const Memory& source, MemoryImage& copy) : source_(source), copy_(&copy) {}

  // The result of such code, for which 0 means none. If any read has failed, so has the whole.
  Read<Address> outcome(Address result) const {
    if (failed_) return Failed();
    return result != 0 ? Read<Address>(result) : Absent();
  }
  [[nodiscard]] bool has_failed() const { return failed_; }

  std::uint64_t read_word(Address address);
  std::uint64_t copy_word(Address address);
  std::uint32_t copy_region(Address address, std::size_t size);
  bool copy_text(Address address);
  [[nodiscard]] std::span<const std::byte> copied() const;

 private:
  // Returns the place of the bytes in the copy, or 0.
  std::uint32_t keep(Address address, std::span<const std::byte> bytes);

  const Memory& source_;
  MemoryImage* copy_ = nullptr;
  bool failed_ = false;
};

}  // namespace pintrace
