#pragma once

#include "model/event.hpp"

namespace pintrace {

// The frame's function without anonymous namespaces, and if it is long, without template arguments.
std::string short_name(const Frame& frame);

}  // namespace pintrace
