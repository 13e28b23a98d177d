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

// The status of a run that traces and does not judge: the command's own, unless that hides that we were
// blind.
int exit_status_of(const TraceResult& result, const Target& target);

}  // namespace pintrace
