#pragma once

#include "model/evidence.hpp"

namespace pintrace::recording {

// Whether the judge can take it, wherever it is from: it names no place that it lacks, and no sum or product
// of its times can overflow.
bool is_within_bounds(const Evidence& evidence);

}  // namespace pintrace::recording
