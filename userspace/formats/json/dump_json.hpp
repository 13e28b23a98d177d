#pragma once

#include "base/output.hpp"
#include "model/dump.hpp"

namespace pintrace {

// One object on one line.
void write_dump_json(Output& output, const Dump& dump);

// Adds the fields `blame` and `chain`.
class JsonText;
void write_cause(JsonText& json, const FindingView& finding);

}  // namespace pintrace
