// The limits that the kernel sets for a process.
#pragma once

#include "model/demand.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// No descriptor can be opened with this number or a higher one.
Read<std::uint64_t> read_descriptor_limit(Pid pid);

// These two are absent unless one of the process's control groups is at its limit.
Read<Limit> read_reached_pids_limit(Pid pid);
// A group that is full of page cache is at its limit too, so ask only if threads are held back.
Read<Limit> read_reached_memory_limit(Pid pid);

}  // namespace pintrace
