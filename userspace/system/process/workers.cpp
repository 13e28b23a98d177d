#include "system/process/workers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <set>
#include <sstream>

#include "system/process/proc.hpp"

namespace pintrace {
namespace {

namespace fs = std::filesystem;
using Sockets = std::set<std::string>;  // each as the link of its descriptor has it

// Listeners are opened early, and keep their numbers in a child.
Sockets first_sockets_of(Pid pid) {
  constexpr int kMostDescriptors = 4096;
  Sockets sockets;
  std::error_code gone, closed;
  fs::directory_iterator entry(proc_path(pid, "fd"), gone);
  for (int count = 0; entry != fs::directory_iterator() && count < kMostDescriptors;
       ++count, entry.increment(gone)) {
    std::string target = fs::read_symlink(entry->path(), closed);
    if (target.starts_with("socket:")) sockets.insert(std::move(target));
  }
  return sockets;
}

// Those of the process's network namespace.
Sockets listeners_around(Pid pid) {
  struct Table {
    std::string_view file, sign;  // the sign of a listener is in the fourth column
    std::size_t inode_column;
    bool has_listeners_first;
  };
  Sockets listeners;
  for (const Table& table : {Table{"net/tcp", "0A", 9, true}, Table{"net/tcp6", "0A", 9, true},
                             Table{"net/unix", "00010000", 6, false}}) {
    std::ifstream file(proc_path(pid, table.file));
    std::string line;
    for (std::getline(file, line); std::getline(file, line);) {
      std::istringstream words(line);
      const std::vector<std::string> columns(std::istream_iterator<std::string>(words), {});
      if (columns.size() > table.inode_column && columns[3] == table.sign) {
        listeners.insert(fmt::format("socket:[{}]", columns[table.inode_column]));
      } else if (table.has_listeners_first) {
        break;
      }
    }
  }
  return listeners;
}

Sockets common(const Sockets& some, const Sockets& others) {
  Sockets both;
  std::ranges::set_intersection(some, others, std::inserter(both, both.end()));
  return both;
}

}  // namespace

std::vector<Pid> find_workers(Pid pid) {
  std::vector<Pid> workers;
  std::optional<Sockets> own, listeners;
  const auto shares_listener = [&](Pid child) {
    if (!own) own = first_sockets_of(pid);
    const Sockets shared = own->empty() ? Sockets() : common(*own, first_sockets_of(child));
    if (shared.empty()) return false;
    if (!listeners) listeners = listeners_around(pid);
    return !common(shared, *listeners).empty();
  };
  for (const Pid child : list_live_children(pid)) {
    std::error_code error;
    if (fs::equivalent(proc_path(child, "exe"), proc_path(pid, "exe"), error) ||
        error == std::errc::permission_denied || shares_listener(child))
      workers.push_back(child);
  }
  return workers;
}

}  // namespace pintrace
