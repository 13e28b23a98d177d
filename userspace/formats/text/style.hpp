#pragma once

#include <string>
#include <string_view>

namespace pintrace {

// Colours text for a terminal, or leaves it alone.
class Style {
 public:
  explicit Style(bool colour) : colour_(colour) {}

  [[nodiscard]] std::string strong(std::string_view text) const { return paint("1", text); }
  [[nodiscard]] std::string faint(std::string_view text) const { return paint("2", text); }
  [[nodiscard]] std::string alarm(std::string_view text) const { return paint("1;31", text); }
  [[nodiscard]] std::string warning(std::string_view text) const { return paint("1;33", text); }
  [[nodiscard]] std::string own_code(std::string_view text) const { return paint("1;36", text); }

 private:
  [[nodiscard]] std::string paint(std::string_view code, std::string_view text) const {
    if (!colour_) return std::string(text);
    return std::string("\x1b[").append(code).append("m").append(text).append("\x1b[0m");
  }

  bool colour_;
};

}  // namespace pintrace
