#pragma once

#include <string>
#include <vector>

#include "model/summary.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// The first words of its command line. They may have secrets.
std::vector<std::string> read_command_line(Pid pid);

// The unit, the container and the uid of the pod that the lines of /proc/PID/cgroup tell of.
Identity identity_in_groups(std::string_view lines);
// The same for a process, with its pod's name if that is known, and with its file as the program.
Identity read_identity(Pid pid);

}  // namespace pintrace
