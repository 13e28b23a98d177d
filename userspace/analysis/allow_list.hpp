#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/name_pattern.hpp"
#include "analysis/stack_map.hpp"

namespace pintrace {

// Patterns for frames. A plain one accepts an event that has such a frame anywhere. Those after "pinned-by:"
// accept an event if they match every frame that pins it.
class AllowList {
 public:
  // One pattern or pasted frame a line. A "#" that starts a word starts a comment.
  void add_lines(std::string_view text);

  [[nodiscard]] bool allows(const Event& event);
  // The lines that nothing has matched.
  [[nodiscard]] std::vector<std::string> unused() const;
  // One for each plain line that has accepted a pin of the user's own, which it does not name.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct Entry {
    std::string line;
    bool only_what_pins = false;
    NamePattern name;
    NamePattern place;  // of the same frame, unless it is empty
    int line_number = 0;
    bool used = false;
    std::string excused{};  // the first function of the user's whose pin it has accepted

    [[nodiscard]] bool matches(const Frame& frame) const;
  };

  bool allows_pinners(const Event& event);
  void note_own_pin(const Event& event, const std::vector<std::size_t>& matching);

  std::vector<Entry> entries_;
  StackMap<std::vector<std::size_t>> matching_;  // the plain entries
};

}  // namespace pintrace
