#pragma once

#include "formats/text/style.hpp"
#include "model/dump.hpp"

namespace pintrace {

// False if the counts of carriers and of runnable threads are 0 only because they could not be read.
bool knows_carriers(const Diagnosis& diagnosis);

// "JDK 21.0.10+7, G1, agents: a.jar", printable.
std::string describe_build(const RuntimeBuild& build);

// The carriers, the waits and the holders, ending in the verdict. `with_pins` is false where they were just
// shown.
std::string describe_dump(const Dump& dump, const Style& style, bool with_pins);

}  // namespace pintrace
