// Finds what no table describes, by what the live JVM has there. All of these may throw ReadError.
#pragma once

#include <span>

#include "runtimes/hotspot/vm/vm.hpp"

namespace pintrace::hotspot {

// The pthread key under which each thread keeps its JavaThread*.
std::optional<thread_key> find_java_thread_key(const Vm& vm, const Memory& memory,
                                               std::span<const Address> thread_pointers);
// JavaThread::_cont_entry, given the stubs that thaw frames, which load the stack pointer from it. Or 0.
std::uint32_t find_continuation_entry(std::string_view stubs);
// Fills in the Parker and its neighbours. Each that fails its check stays 0.
void find_parker(Vm& vm, const Memory& memory, std::span<const Address> threads);
// ContinuationEntry::_pin_count. Absent until the first virtual thread has run, or if its code is unknown.
Read<std::uint32_t> find_pin_count(const Vm& vm, const Memory& memory);
// Fills in ZGC's forwarding tables. Returns whether it found them.
bool find_zgc_tables(Vm& vm, const Memory& memory);

}  // namespace pintrace::hotspot
