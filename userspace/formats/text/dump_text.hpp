#pragma once

#include "formats/text/style.hpp"
#include "model/dump.hpp"

namespace pintrace {

// The carriers, the waits and the owners of locks, ending in the verdict. `with_pins` is false if the pins
// have just been printed.
std::string describe_dump(const Dump& dump, const Style& style, bool with_pins);

}  // namespace pintrace
