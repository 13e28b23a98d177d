// What /proc says about a process for a person to read.
#pragma once

#include "target/proc.hpp"

namespace pintrace {

// The pid that the process has in its own namespace, unless that is ours.
std::optional<Pid> find_namespace_pid(Pid pid);
// By a signal or a debugger.
bool is_stopped(Pid pid);
std::string thread_name(Pid pid, Pid tid);

}  // namespace pintrace
