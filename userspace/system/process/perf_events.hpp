#pragma once

#include <linux/perf_event.h>

#include <string_view>
#include <vector>

#include "base/fd.hpp"

namespace pintrace {

// Opens a software event on each CPU that is online, for all its tasks. `action` names that in an error.
std::vector<Fd> open_on_each_cpu(perf_sw_ids event, perf_event_attr attributes, std::string_view action);

}  // namespace pintrace
