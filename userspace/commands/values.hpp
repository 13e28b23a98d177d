// Reads the values of flags as people type them. Each throws a usage error that names the cause.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "formats/exports/formats.hpp"
#include "model/event.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// Lists are separated by commas or white space, so that "$(pgrep app)" works. Repeats are dropped.
std::vector<Pid> parse_pids(std::string_view list);
std::vector<EventType> parse_events(std::string_view list);
// The values of a repeated flag, or with `separators`, also the items within each.
std::vector<std::string> values_in(std::string list, std::string_view separators = {});
Format parse_format(std::string_view name);
// Ignores case, white space, and the difference between "-" and "_".
std::size_t index_of_name(std::string_view name, std::span<const std::string_view> names);
template <class Enum>
Enum choose(std::string_view name, std::span<const std::string_view> names) {
  return static_cast<Enum>(index_of_name(name, names));
}
std::uint64_t count_of_at_least(std::uint64_t least, std::string_view text);
Nanos duration_of_at_least(Nanos shortest, std::string_view text);
// Reads "16MiB", "1.5 g" or "4096". The limits are written in the same way.
std::uint64_t parse_size(std::string_view text, std::string_view least, std::string_view most);
// Of a size or a time, such as "MiB" or "ms".
bool is_unit(std::string_view word);
// Rounded up to a power of two.
std::size_t parse_buffer_size(std::string_view text);

}  // namespace pintrace
