#pragma once

#include "model/dump.hpp"
#include "output/output.hpp"

namespace pintrace {

// One object on one line.
void write_dump_json(Output& output, const Dump& dump);

}  // namespace pintrace
