#pragma once

#include <span>
#include <string>

namespace pintrace::python {

// The script or the module on a command line of Python's. Empty if it runs neither.
std::string program_in(std::span<const std::string> command);

}  // namespace pintrace::python
