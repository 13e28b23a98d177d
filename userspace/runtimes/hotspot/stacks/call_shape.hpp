#pragma once

#include "model/place.hpp"
#include "runtimes/hotspot/vm/metadata.hpp"

namespace pintrace::hotspot {

// Reads from a method's bytecode what it does around the call at `position`. Throws ReadError.
CallShape read_call_shape(const Metadata& metadata, Address method, std::uint32_t position);

}  // namespace pintrace::hotspot
