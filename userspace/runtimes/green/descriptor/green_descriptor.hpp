#pragma once

#include "runtimes/descriptor/descriptor.hpp"

namespace pintrace::green {

extern const RuntimeDescriptor kDescriptor;
extern const SchedulerDescriptor kScheduler;

}  // namespace pintrace::green
