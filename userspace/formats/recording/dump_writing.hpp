#pragma once

#include <functional>

#include "formats/recording/messages.hpp"

namespace pintrace::recording {

// Divides all of a dump but its diagnosis into parts that each fit a block. Once they have `most_bytes`, the
// rest of its lists is left out, and the dump says so.
void write_dump(const Dump& dump, std::size_t most_bytes, const std::function<void(schema::DumpPart&)>& take);

}  // namespace pintrace::recording
