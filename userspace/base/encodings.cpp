#include "base/encodings.hpp"

#include <algorithm>
#include <locale>

namespace pintrace {
namespace {

template <class Unit>
std::string to_utf8(const std::basic_string<Unit>& text) {
  std::u8string bytes(4 * text.size(), 0);
  std::mbstate_t state{};
  const Unit* read = nullptr;
  char8_t* written = nullptr;
  std::use_facet<std::codecvt<Unit, char8_t, std::mbstate_t>>(std::locale::classic())
      .out(state, text.data(), text.data() + text.size(), read, bytes.data(), bytes.data() + bytes.size(),
           written);
  return {bytes.data(), written};
}

template <class Unit>
std::basic_string<Unit> units_in(std::span<const std::byte> bytes) {
  std::basic_string<Unit> text(bytes.size() / sizeof(Unit), 0);
  std::ranges::copy(bytes.first(sizeof(Unit) * text.size()), std::as_writable_bytes(std::span(text)).begin());
  return text;
}

}  // namespace

std::string latin1_to_utf8(std::span<const std::byte> bytes) {
  std::u16string text(bytes.size(), 0);
  std::ranges::transform(bytes, text.begin(), [](std::byte unit) { return static_cast<char16_t>(unit); });
  return to_utf8(text);
}

std::string utf16_to_utf8(std::span<const std::byte> bytes) { return to_utf8(units_in<char16_t>(bytes)); }

std::string utf32_to_utf8(std::span<const std::byte> bytes) { return to_utf8(units_in<char32_t>(bytes)); }

}  // namespace pintrace
