#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace pintrace {

std::string latin1_to_utf8(std::span<const std::byte> bytes);
// In this machine's byte order. A surrogate without its partner is written as an escape, such as \udc80.
std::string utf16_to_utf8(std::span<const std::byte> bytes);
std::string utf32_to_utf8(std::span<const std::byte> bytes);

}  // namespace pintrace
