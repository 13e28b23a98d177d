// Reads the values of flags as people type them. Each throws a usage error that names the cause.
#pragma once

#include <string_view>
#include <vector>

#include "model/event.hpp"
#include "output/formats.hpp"
#include "target/memory.hpp"

namespace pintrace {

// Lists are separated by commas or white space, so that "$(pgrep app)" works. Repeats are dropped.
std::vector<Pid> parse_pids(std::string_view list);
std::vector<EventType> parse_events(std::string_view list);
Format parse_format(std::string_view name);
// Rounded up to a power of two.
std::size_t parse_buffer_size(std::string_view text);

}  // namespace pintrace
