#pragma once

#include <span>
#include <vector>

#include "diagnosis/waits/clustering.hpp"

namespace pintrace {

// What later snapshots show of a cluster.
struct ClusterMotion {
  bool is_compared = false;  // a later snapshot has looked for one of its actors
  bool moving = false;
  bool behind_carrier = false;  // it, or what it waits for, lacks only a carrier or a CPU
  bool idle = false;
  bool is_still_there = true;  // the last whole snapshot has actors at its place
};

struct Motion {
  std::vector<ClusterMotion> clusters;
  std::vector<bool> has_moved;  // of each actor
};

// Compares the first of one process's snapshots with the others. It goes by what each actor and each line of
// actors has done itself, and not by those that they wait for.
Motion find_motion(std::span<const Clustering> series);

}  // namespace pintrace
