#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace green::detail {

// The start of a text with its control characters replaced, fit for a terminal. Safe in a signal handler.
class Printable {
 public:
  explicit Printable(std::string_view text) noexcept {
    text = text.substr(0, characters_.size() - 1);
    std::replace_copy_if(
        text.begin(), text.end(), characters_.begin(),
        [](unsigned char character) { return character < ' ' || character == '\x7f'; }, '?');
  }
  [[nodiscard]] const char* c_str() const noexcept { return characters_.data(); }

 private:
  std::array<char, 256> characters_{};
};

}  // namespace green::detail
