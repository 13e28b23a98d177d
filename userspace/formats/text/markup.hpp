#pragma once

#include <string>
#include <string_view>

namespace pintrace {

// Printable text, fit for an element or a quoted attribute of XML or HTML.
inline std::string in_markup(std::string_view text) {
  std::string result;
  for (const char character : text) {
    result += character == '&'   ? "&amp;"
              : character == '<' ? "&lt;"
              : character == '>' ? "&gt;"
              : character == '"' ? "&quot;"
                                 : std::string_view(&character, 1);
  }
  return result;
}

}  // namespace pintrace
