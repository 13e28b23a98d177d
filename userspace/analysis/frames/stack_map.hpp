#pragma once

#include <map>
#include <memory>

#include "model/event.hpp"

namespace pintrace {

// Remembers what has been worked out for recent stacks. Most events repeat one of a few.
template <class Value>
class StackMap {
 public:
  // The result is good until the next call.
  template <class WorkOut>
  const Value& get(const std::shared_ptr<const Stack>& stack, WorkOut work_out) {
    constexpr std::size_t kMostFrames = 65'536;
    if (const auto known = values_.find(stack); known != values_.end()) return known->second;
    if (frames_ > kMostFrames) *this = {};
    frames_ += stack->frames.size() + 1;
    return values_.emplace(stack, work_out(*stack)).first->second;
  }

 private:
  std::map<std::weak_ptr<const Stack>, Value, std::owner_less<>> values_;
  std::size_t frames_ = 0;
};

}  // namespace pintrace
