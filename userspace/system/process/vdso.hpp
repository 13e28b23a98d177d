#pragma once

#include "system/process/address_space.hpp"

namespace pintrace {

inline constexpr std::string_view kVdsoName = "linux-vdso.so.1";

// The code that the kernel maps into every process, where a thread that reads the clock in a loop spends its
// time. Returns nothing if the process is gone.
std::optional<Mapping> find_vdso(Pid pid);

}  // namespace pintrace
