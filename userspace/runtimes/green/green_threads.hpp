#pragma once

#include "runtimes/thread_reader.hpp"
#include "system/symbols/symbolizer.hpp"

namespace pintrace::green {

// `roots` has the root record of each library in the process.
std::vector<Load> read_loads(const Memory& live, std::span<const Address> roots);
std::unique_ptr<ThreadReader> make_thread_reader(const Memory& live, std::vector<Address> roots,
                                                 const AddressSpace& space, Symbolizer& symbolizer);

}  // namespace pintrace::green
