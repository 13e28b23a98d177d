#pragma once

#include <set>

#include "analysis/wait_graph.hpp"
#include "session/inspection.hpp"

namespace pintrace {

// For an inspection that has its verdict: adds the waits and the owners, with their names and stacks. The
// `pinned` threads get their stacks from their events.
void list_waits(ThreadReader& reader, const Census& census, const WaitGraph& graph,
                const std::vector<WaitGraph::Index>& cycle, const std::set<ThreadKey>& pinned,
                Inspection& inspection);

}  // namespace pintrace
