#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "base/time.hpp"

namespace pintrace {

// Merges items from several sources into the order of their times.
template <class Item>
class Timeline {
 public:
  void add(Nanos time, Item item) {
    order_.emplace_back(time, items_.size());
    items_.push_back(std::move(item));
  }

  // Passes on all that is older than `horizon`, before which nothing more will be added. `take` may add.
  template <class Take>
  void release(Nanos horizon, Take take) {
    auto order = std::exchange(order_, {});
    auto items = std::exchange(items_, {});
    std::ranges::sort(order);
    for (const auto& [time, index] : order) {
      if (time < horizon) {
        take(std::move(items[index]));
      } else {
        add(time, std::move(items[index]));
      }
    }
  }

 private:
  std::vector<std::pair<Nanos, std::size_t>> order_;
  std::vector<Item> items_;
};

}  // namespace pintrace
