#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace pintrace {

// The first `top` items.
template <class Item>
std::span<const Item> top_of(const std::vector<Item>& items, std::size_t top) {
  return std::span(items).first(std::min(items.size(), top));
}

}  // namespace pintrace
