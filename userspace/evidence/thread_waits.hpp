// The system calls that OS threads are in, and for how long they have slept.
#pragma once

#include "model/evidence.hpp"
#include "system/kernel/process_tables.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// All of the process's threads. One that an actor is on is missing only if it has ended.
Read<ListedThreads> read_threads_of(const Snapshot& snapshot, const ProcessTables& tables);
bool has_run_lately(const ListedThreads& threads);

void add_thread_waits(Snapshot& snapshot, const ProcessEvidence& process, const ListedThreads& threads);
// Returns how many threads, actors or not, are held back for lack of memory.
std::uint32_t add_kernel_waits(Snapshot& snapshot, Pid pid, const ListedThreads& threads);

}  // namespace pintrace
