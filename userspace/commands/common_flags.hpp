// Flags that several subcommands share.
#pragma once

#include "commands/flags.hpp"
#include "formats/exports/formats.hpp"
#include "session/session.hpp"

namespace pintrace {

// Each sets its defaults too.
void add_threshold_flags(Flags& flags, TraceOptions& options);
// The target, the thresholds, and all else that says how to trace.
void add_trace_flags(Flags& flags, TraceOptions& options,
                     std::vector<EventType> events = {EventType::pinned, EventType::blocked, EventType::busy,
                                                      EventType::long_turn});
// Wherever a verdict is given.
void add_verdict_flags(Flags& flags, Patience& patience);
void add_allow_flag(Flags& flags, const char* help, AllowList& allowed);
void add_own_flag(Flags& flags, std::vector<NamePattern>& patterns);
void add_format_flags(Flags& flags, FormatOptions& options);
void add_output_flag(Flags& flags, std::string& path);

// After parsing, these throw a usage error for flags that do not go together.
void check_target(const Flags& flags, const Target& target);
void check_format(const FormatOptions& options);

}  // namespace pintrace
