#pragma once

#include <cstdint>

#include "system/process/memory.hpp"

namespace pintrace::hotspot {

// Reads HotSpot's variable-length integers, UNSIGNED5: one to five bytes. From JDK 20 on, none of them is
// zero, and `lowest_digit` is 1.
class Unsigned5Reader {
 public:
  Unsigned5Reader(const Memory& memory, Address position, std::uint32_t lowest_digit)
      : memory_(memory), position_(position), lowest_digit_(lowest_digit) {}

  // Once it has, all that it reads is 0.
  [[nodiscard]] bool has_failed() const { return failed_; }

  std::uint8_t byte() {
    const auto value = memory_.read<std::uint8_t>(position_++);
    failed_ |= !value;
    return failed_ ? 0 : *value;
  }

  std::uint32_t next() {
    constexpr std::uint32_t kFirstContinuing = 192;
    std::uint32_t value = 0;
    for (unsigned index = 0; index < 5; ++index) {
      const std::uint32_t digit = byte();
      failed_ |= digit < lowest_digit_;
      if (failed_) return 0;
      value += (digit - lowest_digit_) << (6 * index);
      if (digit < kFirstContinuing) break;
    }
    return value;
  }

  std::int32_t next_signed() {
    const std::uint32_t value = next();
    return static_cast<std::int32_t>((value >> 1U) ^ -(value & 1U));
  }

  void skip(int count) {
    while (count-- > 0) next();
  }

 private:
  const Memory& memory_;
  Address position_;
  std::uint32_t lowest_digit_;
  bool failed_ = false;
};

}  // namespace pintrace::hotspot
