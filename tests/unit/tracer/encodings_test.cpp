#include "base/encodings.hpp"

#include <gtest/gtest.h>

#include <array>

namespace pintrace::encodings_test {
namespace {

template <class Unit, std::size_t kCount>
std::span<const std::byte> bytes_of(const std::array<Unit, kCount>& units) {
  return std::as_bytes(std::span(units));
}

TEST(Encodings, CharactersOfEverySizeBecomeUtf8) {
  EXPECT_EQ(latin1_to_utf8(bytes_of(std::to_array<std::uint8_t>({'a', 0x7f, 0x80, 0xff}))),
            "a\x7f\u0080\u00ff");
  EXPECT_EQ(utf16_to_utf8(bytes_of(std::to_array<char16_t>({0x7ff, 0x800, 0xd7ff, 0xe000, 0xd83d, 0xdca4}))),
            "\u07ff\u0800\ud7ff\ue000\U0001f4a4");
  EXPECT_EQ(utf32_to_utf8(bytes_of(std::to_array<char32_t>({0xffff, 0x10000, 0x10ffff}))),
            "\uffff\U00010000\U0010ffff");
}

TEST(Encodings, ALoneSurrogateIsEscapedAndTheRestFollows) {
  EXPECT_EQ(utf16_to_utf8(
                bytes_of(std::to_array<char16_t>({'a', 0xdc80, '.', 0xd800, 0xd83d, 0xdca4, 'z', 0xdbff}))),
            "a\\udc80.\\ud800\U0001f4a4z\\udbff");
  EXPECT_EQ(utf32_to_utf8(bytes_of(std::to_array<char32_t>({0x1f4a4, 0xdc80, 'z'}))), "\U0001f4a4\\udc80z");
}

}  // namespace
}  // namespace pintrace::encodings_test
