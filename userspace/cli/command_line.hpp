#pragma once

#include <optional>
#include <span>

#include "cli/trace_command.hpp"

namespace pintrace {

// Returns nothing if it has answered --help or --version. Throws a usage error.
std::optional<TraceCommand> parse_command_line(std::span<const char* const> arguments);

}  // namespace pintrace
