// The descriptor of each runtime and scheduler.
#pragma once

#include "runtimes/descriptor/descriptor.hpp"

namespace pintrace {

const RuntimeDescriptor& descriptor_of(RuntimeKind runtime);
const SchedulerDescriptor& descriptor_of(SchedulerKind scheduler);

}  // namespace pintrace
