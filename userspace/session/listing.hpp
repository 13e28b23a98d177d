// Turns a look into the lists of a dump that has its verdict.
#pragma once

#include <set>

#include "analysis/hangs/wait_graph.hpp"
#include "session/inspection.hpp"
#include "session/thread_names.hpp"

namespace pintrace {

struct Listing {
  const Look& look;
  const WaitGraph& graph;
  const std::vector<WaitGraph::Index>& cycle;
  const Jam* jam;  // if that is the verdict
  ThreadNames& names;
  Inspection& inspection;
  std::set<ThreadKey> pinned;  // they get their stacks from their events
  bool names_all_waiters = true;

  // What a thread waits for, with its holder.
  void describe(const ThreadState& thread, Resource& resource) const;
  [[nodiscard]] std::vector<HeldMonitor> monitors_of(const ThreadState& thread) const;
};

// Adds the waits for owned resources, and their owners. Returns those, in order.
std::vector<WaitGraph::Index> list_waits(const Listing& listing);
// Each of `owners` is the first thread of its group, or among the first.
void list_groups(const Listing& listing, const std::vector<WaitGraph::Index>& owners);

}  // namespace pintrace
