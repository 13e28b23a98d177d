#pragma once

#include <string>
#include <string_view>

namespace pintrace {

// A frame as people copy it from pintrace, a Java exception, logback, jdk.tracePinnedThreads or JFR. Any
// other text is all name.
struct PastedFrame {
  explicit PastedFrame(std::string_view text);

  std::string name;
  std::string place;  // "FILE:LINE" or a module, if the text has one
  int line = 0;       // if the text has a line without its file
};

// With plain spaces for tabs and for the blanks that web pages and chat programs put in.
std::string with_plain_spaces(std::string_view text);

}  // namespace pintrace
