// One process: its verdict, its sites and the groups of its threads.
#pragma once

#include <functional>

#include "analysis/host/host_view.hpp"
#include "formats/top/screen.hpp"

namespace pintrace::top {

struct ProcessPage {
  // A site or a group. It refers to the overview that the page was made of.
  struct Item {
    std::string key;  // the same on the next page of this process
    std::size_t first_line = 0, end_line = 0;
    std::function<Lines()> stack;
  };

  Lines lines;
  std::vector<Item> items;
};

ProcessPage process_page(const ProcessOverview& process, int width);

}  // namespace pintrace::top
