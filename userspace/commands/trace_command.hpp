#pragma once

#include <optional>

#include "commands/flags.hpp"
#include "formats/exports/formats.hpp"
#include "session/session.hpp"

namespace pintrace {

struct TraceCommand {
  TraceOptions trace;
  FormatOptions format;
  std::string output_path;
};

// Returns nothing if it has answered --help or --version. Throws a usage error.
std::optional<TraceCommand> parse_trace_command(Arguments arguments);

// The exit status of a plain trace. It is the launched command's own, unless that would hide that nothing
// could be traced.
int exit_status_of(const TraceResult& result, const Target& target);

}  // namespace pintrace
