#pragma once

#include <string>
#include <vector>

#include "analysis/frames/name_pattern.hpp"
#include "analysis/frames/stack_map.hpp"
#include "model/snapshot.hpp"

namespace pintrace {

// The user's word on which code is theirs, in place of a runtime's guess. A frame whose function, file or
// module matches is their own, and any other is a library's. The runtime's frames stay as they are.
class OwnCode {
 public:
  OwnCode() = default;
  explicit OwnCode(std::vector<NamePattern> patterns)
      : patterns_(std::move(patterns)), used_(patterns_.size()) {}

  [[nodiscard]] bool is_empty() const { return patterns_.empty(); }
  void apply(std::shared_ptr<const Stack>& stack);
  void apply(Snapshot& snapshot);
  // A line for each pattern that has matched nothing, once there has been a stack to match.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  bool matches(const Frame& frame);

  std::vector<NamePattern> patterns_;
  std::vector<bool> used_;
  bool was_applied_ = false;
  StackMap<std::shared_ptr<const Stack>> revised_;
};

}  // namespace pintrace
