#include "base/encodings.hpp"

#include <algorithm>
#include <locale>

namespace pintrace {
namespace {

std::string to_utf8(const std::u16string& text) {
  std::u8string bytes(3 * text.size(), 0);
  std::mbstate_t state{};
  const char16_t* read = nullptr;
  char8_t* written = nullptr;
  std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic())
      .out(state, text.data(), text.data() + text.size(), read, bytes.data(), bytes.data() + bytes.size(),
           written);
  return {bytes.data(), written};
}

}  // namespace

std::string latin1_to_utf8(std::span<const std::byte> bytes) {
  std::u16string text(bytes.size(), 0);
  std::ranges::transform(bytes, text.begin(), [](std::byte unit) { return static_cast<char16_t>(unit); });
  return to_utf8(text);
}

std::string utf16_to_utf8(std::span<const std::byte> bytes) {
  std::u16string text(bytes.size() / 2, 0);
  std::ranges::copy(bytes.first(2 * text.size()), std::as_writable_bytes(std::span(text)).begin());
  return to_utf8(text);
}

}  // namespace pintrace
