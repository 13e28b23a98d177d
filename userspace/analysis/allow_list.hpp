#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/name_pattern.hpp"

namespace pintrace {

// Patterns for frames. An event is accepted if its stack has a frame that matches one.
class AllowList {
 public:
  // One pattern a line, or a frame as pintrace or a Java exception prints it. A "#" that starts a word starts
  // a comment.
  void add_lines(std::string_view text);

  [[nodiscard]] bool allows(const std::shared_ptr<const Stack>& stack);
  // The lines that no stack has matched.
  [[nodiscard]] std::vector<std::string> unused() const;

 private:
  struct Entry {
    std::string line;
    NamePattern name;
    NamePattern place;  // of the same frame, unless it is empty
    bool used = false;

    [[nodiscard]] bool matches(const Frame& frame) const;
  };

  std::vector<Entry> entries_;
  std::map<std::weak_ptr<const Stack>, bool, std::owner_less<>> answers_;
};

}  // namespace pintrace
