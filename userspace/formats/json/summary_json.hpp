// The fields that a trace's summary, a dump and a report have in common.
#pragma once

#include "formats/json/json_text.hpp"
#include "model/dump.hpp"
#include "model/summary.hpp"

namespace pintrace {

// These leave out what is unknown or does not apply.
void write_carriers(JsonText& json, const Diagnosis& diagnosis);
// `skipped`, `missed`, `carriers` and `jvms`.
void write_coverage(JsonText& json, const Summary& summary);

}  // namespace pintrace
