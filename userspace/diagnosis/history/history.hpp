// What a trace has learned of one process from its periodic checks, in bounded memory. It goes into the
// snapshots, so that the judge needs nothing else.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "diagnosis/history/port_history.hpp"
#include "diagnosis/waits/clustering.hpp"

namespace pintrace {

class History {
 public:
  // Takes two snapshots in a row.
  void learn(std::span<const Clustering> pair, Nanos stuck_after, bool is_outage);

  // Adds the usual lengths of its waits, and the habits of its ports.
  void add_habits(Snapshot& snapshot) const;

 private:
  static constexpr std::size_t kMostSites = 1024, kMostPorts = 64;

  std::unordered_map<std::uint64_t, UsualLength> sites_;
  std::map<std::string, PortHistory> ports_;
};

// A wait that has lasted from the first snapshot of the pair to the second, which is `later`, is at least
// that much older.
void carry_ages(std::span<const Clustering> pair, Snapshot& later);

}  // namespace pintrace
