#pragma once

#include "model/evidence.hpp"
#include "system/kernel/process_tables.hpp"

namespace pintrace {

// The records of a library with probes do not say which OS thread is which. This finds the ids of those that
// wait, and marks the one that runs `main`.
void identify_green_os_threads(Snapshot& snapshot, const ProcessEvidence& process,
                               const ListedThreads& threads);

}  // namespace pintrace
