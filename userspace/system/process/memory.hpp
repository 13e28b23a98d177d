// The memory of a traced process, live or copied. Any read may fail, and any value may be garbage.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace pintrace {

using Address = std::uint64_t;
using Pid = std::uint32_t;

inline constexpr std::size_t kPageSize = 4096;

class Memory {
 public:
  virtual ~Memory() = default;

  // Fills as much of `into` as can be read without a gap, and returns how much that is.
  [[nodiscard]] virtual std::size_t read_some(Address address, std::span<std::byte> into) const = 0;

  template <class T>
    requires std::is_trivially_copyable_v<T>
  [[nodiscard]] std::optional<T> read(Address address) const {
    T value{};
    if (address == 0 || read_some(address, std::as_writable_bytes(std::span(&value, 1))) != sizeof value)
      return {};
    return value;
  }

  // Zero if it cannot be read, which suits a chase of pointers that is checked at its end.
  template <class T>
  [[nodiscard]] T value(Address address) const {
    return read<T>(address).value_or(T{});
  }

  // A C string, of which at most 255 bytes are read.
  [[nodiscard]] std::optional<std::string> read_text(Address address) const;
};

class LiveMemory final : public Memory {
 public:
  explicit LiveMemory(Pid pid) : pid_(pid) {}
  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const override;

 private:
  Pid pid_;
};

// Reads whole pages from a source and keeps them, for a burst of small reads.
class PagedMemory final : public Memory {
 public:
  explicit PagedMemory(const Memory& source) : source_(source) {}
  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const override;
  void forget() { ++generation_; }

 private:
  struct Page {
    Address start = 0;
    std::uint64_t generation = 0;
    bool readable = false;
    std::array<std::byte, kPageSize> bytes;
  };

  const Memory& source_;
  std::uint64_t generation_ = 1;
  mutable std::array<std::unique_ptr<Page>, 512> pages_;  // each page has one place, by its number
};

// Pieces of memory, packed as the BPF programs pack them.
class MemoryImage final : public Memory {
 public:
  MemoryImage() = default;
  explicit MemoryImage(std::span<const std::byte> packed) : packed_(packed.begin(), packed.end()) {}

  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const override;
  [[nodiscard]] std::size_t size() const { return packed_.size(); }
  void add(Address address, std::span<const std::byte> bytes);

 private:
  // What the image has from `address` to the end of its piece.
  [[nodiscard]] std::span<const std::byte> piece_at(Address address) const;

  std::vector<std::byte> packed_;
  mutable std::size_t last_piece_ = 0;  // reads mostly go in the order of the pieces
};

// Reads from a source, and keeps a copy of all that it read.
class CopyingMemory final : public Memory {
 public:
  CopyingMemory(const Memory& source, MemoryImage& copy) : source_(source), copy_(copy) {}
  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const override;
  // Copies what can be read of a range.
  void copy_range(Address start, std::size_t size) const;

 private:
  const Memory& source_;
  MemoryImage& copy_;
};

}  // namespace pintrace
