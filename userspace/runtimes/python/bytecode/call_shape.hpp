#pragma once

#include <functional>
#include <string_view>

#include "model/place.hpp"
#include "runtimes/python/bytecode/control_flow.hpp"

namespace pintrace::python {

// Of the call that a frame with that position is in, except for `gives_back`. Throws ReadError.
CallShape shape_of_call(const ControlFlow& flow, std::uint32_t position);

// Given the index of an attribute's name.
using IsMethod = std::function<bool(std::uint32_t name)>;

// For a call that is known to take from a queue or a semaphore: whether the function, later in the same round
// of its loop, gives something back to the same one. Throws ReadError.
bool gives_back(const ControlFlow& flow, std::uint32_t position, const IsMethod& takes,
                const IsMethod& gives);

}  // namespace pintrace::python
