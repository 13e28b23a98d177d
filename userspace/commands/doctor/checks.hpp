// The checks go through the code that tracing uses, so the two cannot disagree.
#pragma once

#include "commands/doctor/findings.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// The kernel and our privileges. Returns whether anything can be traced.
bool check_machine(Findings& findings, bool verbose);

// Attaches to the process, and leaves at once.
void check_process(Findings& findings, Pid pid);

}  // namespace pintrace
