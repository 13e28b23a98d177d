#pragma once

#include "formats/text/style.hpp"
#include "model/dump.hpp"

namespace pintrace {

// The carriers, the waits and the holders, ending in the verdict. `with_pins` is false where they were just
// shown.
std::string describe_dump(const Dump& dump, const Style& style, bool with_pins);

}  // namespace pintrace
