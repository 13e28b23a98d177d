// What a trace and a dump both do before they attach.
#pragma once

#include "session/processes/process_table.hpp"
#include "session/session.hpp"
#include "system/kernel/kernel.hpp"
#include "system/process/command.hpp"

namespace pintrace {

KernelSettings kernel_settings(const TraceOptions& options, const Runtimes& runtimes, const Scope& scope);
// Raises our limit on descriptors and ignores SIGPIPE. Returns what a command should have instead.
Inheritance take_over_process();

}  // namespace pintrace
