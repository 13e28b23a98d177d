#pragma once

#include "analysis/hangs/jam.hpp"
#include "session/looking.hpp"

namespace pintrace {

// One scheduler while its process was watched.
struct WatchedPool {
  Load first, last;
  Nanos span{};
  Occupancy occupancy;
  bool knows_holds = false;
  bool was_never_idle = true;
  bool left_threads_queued = true;  // it never switched, although a carrier was idle
};

// What several looks at a live process have shown.
struct Watch {
  std::vector<Look> looks;
  std::vector<WaitGraph::Index> cycle;  // in the first
  std::optional<Jam> jam;
  std::map<std::uint64_t, WatchedPool> pools;
  Usage usage;
  std::vector<std::string> not_checked;

  [[nodiscard]] Nanos span() const { return looks.back().time - looks.front().time; }
  // Of the looks that have every thread.
  [[nodiscard]] std::span<const Look> whole_looks() const {
    return std::span(looks).first(looks.front().is_large() ? 1 : looks.size());
  }
};

// Looks at the threads again and again, for as long as it takes to tell whether they move.
Watch watch_threads(DumpRequest& request, ThreadReader& reader);

}  // namespace pintrace
