#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/frames/name_pattern.hpp"
#include "analysis/frames/stack_map.hpp"
#include "model/snapshot.hpp"

namespace pintrace {

// Patterns for frames. Those after "pinned-by:" accept an event if they match every frame that pins it. A
// plain one accepts an event that has such a frame anywhere, provided that the user's own pins are named too.
class AllowList {
 public:
  // One pattern or pasted frame a line. A "#" that starts a word starts a comment.
  void add_lines(std::string_view text);

  [[nodiscard]] bool allows(const Event& event);
  // Marks the places that have a frame which a plain pattern names.
  void apply(Snapshot& snapshot);

  [[nodiscard]] bool is_empty() const { return entries_.empty(); }
  // The lines that nothing has matched.
  [[nodiscard]] std::vector<std::string> unused() const;

 private:
  struct Entry {
    std::string line;
    bool only_what_pins = false;
    NamePattern name;
    NamePattern place;  // of the same frame, unless it is empty
    int line_number = 0;
    bool used = false;

    [[nodiscard]] bool matches(const Frame& frame) const;
  };

  bool has_plain_match(const std::shared_ptr<const Stack>& stack);
  bool allows_pinners(const Event& event);
  [[nodiscard]] bool names_own_pins(const Event& event) const;

  std::vector<Entry> entries_;
  StackMap<bool> has_plain_match_;
};

}  // namespace pintrace
