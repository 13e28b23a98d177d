#pragma once

#include "base/output.hpp"
#include "model/dump.hpp"

namespace pintrace {

// Writes a whole recording that has one live dump, and the events that hold its carriers. Returns false if
// the evidence was too large to keep, so that the recording has only what the dump says.
bool write_dump_recording(Output& output, const Dump& dump);

}  // namespace pintrace
