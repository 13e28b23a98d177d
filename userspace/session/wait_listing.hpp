#pragma once

#include "analysis/conclusion.hpp"
#include "analysis/wait_graph.hpp"
#include "runtimes/thread_reader.hpp"

namespace pintrace {

// For a dump that has its verdict and its pins: adds the waits and the holders, with their names and stacks.
void list_waits(ThreadReader& reader, const Census& census, const WaitGraph& graph,
                const std::vector<WaitGraph::Index>& cycle, Dump& dump, Evidence& evidence);

}  // namespace pintrace
