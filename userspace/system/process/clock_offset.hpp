#pragma once

#include "system/process/memory.hpp"

namespace pintrace {

// How far a process's CLOCK_MONOTONIC is ahead of ours, which a time namespace can make it.
Read<Nanos> read_clock_offset(Pid pid);

}  // namespace pintrace
