#include "base/encodings.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <cstring>

namespace pintrace {
namespace {

constexpr std::uint32_t kFirstHigh = 0xd800, kFirstLow = 0xdc00, kSurrogatesEach = 0x400;

bool is_high(std::uint32_t unit) { return unit - kFirstHigh < kSurrogatesEach; }
bool is_low(std::uint32_t unit) { return unit - kFirstLow < kSurrogatesEach; }

// The standard's converters stop at a lone surrogate, or encode it, depending on their version.
void append_code(std::string& text, std::uint32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
  } else if (is_high(code) || is_low(code) || code > 0x10ffff) {
    text += fmt::format("\\u{:x}", code);
  } else {
    unsigned following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(0xff80U >> following | code >> 6 * following);
    while (following-- > 0) text += static_cast<char>(0x80U | (code >> 6 * following & 0x3fU));
  }
}

template <class Unit>
std::string to_utf8(std::span<const std::byte> bytes) {
  const std::size_t count = bytes.size() / sizeof(Unit);
  const auto unit_at = [&](std::size_t index) -> std::uint32_t {
    Unit unit = 0;
    if (index < count) std::memcpy(&unit, &bytes[index * sizeof unit], sizeof unit);
    return unit;
  };
  std::string text;
  for (std::size_t index = 0; index < count; ++index) {
    std::uint32_t code = unit_at(index);
    if (sizeof(Unit) == 2 && is_high(code) && is_low(unit_at(index + 1)))
      code = 0x10000 + (code - kFirstHigh) * kSurrogatesEach + (unit_at(++index) - kFirstLow);
    append_code(text, code);
  }
  return text;
}

}  // namespace

std::string latin1_to_utf8(std::span<const std::byte> bytes) { return to_utf8<std::uint8_t>(bytes); }

std::string utf16_to_utf8(std::span<const std::byte> bytes) { return to_utf8<std::uint16_t>(bytes); }

std::string utf32_to_utf8(std::span<const std::byte> bytes) { return to_utf8<std::uint32_t>(bytes); }

}  // namespace pintrace
