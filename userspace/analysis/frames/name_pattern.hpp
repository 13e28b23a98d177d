#pragma once

#include <string>
#include <string_view>

#include "model/event.hpp"

namespace pintrace {

// A pattern that matches whole words anywhere in a name, ignoring case. "*" stands for any text. So "load"
// matches "app::Config::load" but not "upload", "com.zaxxer" matches every method of that package, and
// "app.cpp:3" does not match "app.cpp:31".
class NamePattern {
 public:
  // Blanks around the text are dropped. An empty pattern is found nowhere.
  explicit NamePattern(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool found_in(std::string_view name) const;
  // Searches the function's full name, its name as it is printed, and "FILE:LINE".
  [[nodiscard]] bool found_in(const Frame& frame) const;
  [[nodiscard]] bool found_in(const Stack& stack) const;

 private:
  std::string text_;
};

}  // namespace pintrace
