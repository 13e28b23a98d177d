#pragma once

#include <string>
#include <string_view>

#include "model/event.hpp"

namespace pintrace {

// Finds whole words anywhere in a name, in either case, and "*" stands for any text. So "load" is found in
// "app::Config::load", "com.zaxxer" in every method of that package, and neither "load" in "upload" nor
// "app.cpp:3" in "app.cpp:31".
class NamePattern {
 public:
  // Blanks around the text are dropped. An empty pattern is found nowhere.
  explicit NamePattern(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool found_in(std::string_view name) const;
  // In the function, whole or as it is printed, or in "FILE:LINE".
  [[nodiscard]] bool found_in(const Frame& frame) const;
  [[nodiscard]] bool found_in(const Stack& stack) const;

 private:
  std::string text_;
};

}  // namespace pintrace
