#pragma once

#include <string>

#include "output/formats.hpp"
#include "session/session.hpp"

namespace pintrace {

struct TraceCommand {
  TraceOptions trace;
  FormatOptions format;
  std::string output_path;
};

// Returns the exit status.
int run_trace(TraceCommand command);

}  // namespace pintrace
