#pragma once

#include <map>
#include <memory>
#include <string>

#include "model/event.hpp"

namespace pintrace {

// Remembers how recent stacks were written. Most events repeat one of a few stacks.
class StackCache {
 public:
  // The result is good until the next call.
  template <class Render>
  const std::string& get(const std::shared_ptr<const Stack>& stack, Render render) {
    if (const auto known = texts_.find(stack); known != texts_.end()) return known->second;
    if (bytes_ > kMostBytes) {
      texts_.clear();
      bytes_ = 0;
    }
    const std::string& text = texts_.emplace(stack, render(*stack)).first->second;
    bytes_ += text.size() + kBytesPerEntry;
    return text;
  }

 private:
  static constexpr std::size_t kMostBytes = std::size_t{1024} * 1024;
  static constexpr std::size_t kBytesPerEntry = 256;

  // Weak, so that the names of unloaded code are not kept alive from here.
  std::map<std::weak_ptr<const Stack>, std::string, std::owner_less<>> texts_;
  std::size_t bytes_ = 0;
};

}  // namespace pintrace
