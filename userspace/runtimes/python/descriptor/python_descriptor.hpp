#pragma once

#include "runtimes/descriptor/descriptor.hpp"

namespace pintrace::python {

extern const RuntimeDescriptor kDescriptor;
extern const SchedulerDescriptor kAsyncio;

// The innermost frame while Python collects garbage.
inline constexpr std::string_view kCollectorFrame = "(garbage collection)";

}  // namespace pintrace::python
