// libbpf's messages, which are the only account of why the programs did not load.
#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

namespace pintrace {

// Keeps libbpf's warnings from now on. With `verbose`, its messages also go to standard error.
void listen_to_libbpf(bool verbose);
// Those since the last call, on this thread.
std::string take_libbpf_warnings();

// Names the cause of a failed load, given its error number, the warnings, and the kernel's release.
Error load_error(int error, std::string_view warnings, const std::string& release);

}  // namespace pintrace
