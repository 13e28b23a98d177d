#pragma once

#include "runtimes/thread_reader.hpp"
#include "system/process/address_space.hpp"

namespace pintrace::green {

// `roots` has the root record of each library in the process.
Read<std::vector<Load>> read_loads(const Memory& live, std::span<const Address> roots);
std::unique_ptr<ThreadReader> make_thread_reader(std::shared_ptr<const Memory> live,
                                                 std::vector<Address> roots,
                                                 std::shared_ptr<const AddressSpace> space);

}  // namespace pintrace::green
