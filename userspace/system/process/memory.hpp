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

#include "base/read.hpp"
#include "base/time.hpp"

namespace pintrace {

using Address = std::uint64_t;
using Pid = std::uint32_t;

// Memory is readable or not in pieces of at least this size. The real pages may be larger.
inline constexpr std::size_t kPageSize = 4096;
std::size_t system_page_size();

class Memory {
 public:
  virtual ~Memory() = default;

  // Fills as much of `into` as can be read without a gap, and returns how much that is.
  [[nodiscard]] virtual std::size_t read_some(Address address, std::span<std::byte> into) const = 0;

  // Lets the process go on for a while. A copy has nothing to wait for.
  virtual void wait(Nanos /*time*/) const {}

  // What a null pointer points to is absent.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  Read<T> read(Address address) const {
    if (address == 0) return Absent();
    T value{};
    if (read_some(address, std::as_writable_bytes(std::span(&value, 1))) != sizeof value) return Failed();
    return value;
  }

  // Throws ReadError unless it is there.
  template <class T = Address>
  [[nodiscard]] T require(Address address) const {
    return read<T>(address).require();
  }

  // Only for a chase of pointers whose end is checked, and shown as unreadable if it is wrong. Nothing that
  // decides a verdict may use it.
  template <class T = Address>
  [[nodiscard]] T read_or_zero(Address address) const {
    return read<T>(address).value_or(T{});
  }

  // A C string, of which at most 255 bytes are read.
  Read<std::string> read_text(Address address) const;
};

class LiveMemory final : public Memory {
 public:
  explicit LiveMemory(Pid pid) : pid_(pid) {}
  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const override;
  void wait(Nanos time) const override;

 private:
  Pid pid_;
};

// Reads whole pages from a source and keeps them, for a burst of small reads.
class PagedMemory final : public Memory {
 public:
  explicit PagedMemory(const Memory& source) : source_(source) {}
  [[nodiscard]] std::size_t read_some(Address address, std::span<std::byte> into) const override;
  void wait(Nanos time) const override { source_.wait(time); }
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
  [[nodiscard]] std::span<const std::byte> packed() const { return packed_; }
  void add(Address address, std::span<const std::byte> bytes);

 private:
  // What the image has from `address` to the end of its piece.
  [[nodiscard]] std::span<const std::byte> piece_at(Address address) const;

  struct Piece {
    Address address = 0;
    std::uint32_t size = 0;
    std::uint32_t place = 0;  // in `packed_`
  };
  void list_pieces() const;

  std::vector<std::byte> packed_;
  mutable std::vector<Piece> pieces_;   // made for the first read, since many an image gets none
  mutable std::size_t listed_ = 0;      // the bytes that they cover
  mutable std::size_t last_piece_ = 0;  // reads mostly go in the order of the pieces
};

}  // namespace pintrace
