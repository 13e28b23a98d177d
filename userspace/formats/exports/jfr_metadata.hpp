#pragma once

#include "formats/exports/jfr_record.hpp"

namespace pintrace::jfr {

// The content of the record that declares every type and its fields. Each chunk has one.
const Fields& metadata();

}  // namespace pintrace::jfr
