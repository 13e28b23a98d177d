#pragma once

#include "runtimes/thread_reader.hpp"

namespace pintrace {

bool has_cycle(const Snapshot& snapshot);

// Memory changes as it is read, so one snapshot can show a cycle that never was. This reads the threads of
// each cycle in the reader's latest snapshot again, and marks those that have gone on. It may replace the
// snapshot. Returns whether a cycle is left.
bool confirm_deadlocks(ThreadReader& reader, Snapshot& snapshot);

}  // namespace pintrace
