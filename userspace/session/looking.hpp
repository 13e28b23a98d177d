#pragma once

#include "analysis/hangs/look.hpp"
#include "analysis/hangs/wait_graph.hpp"
#include "runtimes/thread_reader.hpp"
#include "session/dump_request.hpp"

namespace pintrace {

// Adds to a census what the user and the operating system know, and sorts it. See Look for `first`.
Look make_look(DumpRequest& request, Nanos time, Census census, const Look* first);
// The deadlock in the reader's latest census, if further reads confirm one. It may replace the census.
std::vector<WaitGraph::Index> confirm_deadlock(ThreadReader& reader, Census& census);

}  // namespace pintrace
