// What the kernel must allow us. It answers every refusal with the same two codes, so each `require` asks one
// question, and throws an Error that names the cause.
#pragma once

#include <linux/capability.h>

#include <string>

#include "system/process/memory.hpp"

namespace pintrace {

bool has_capability(unsigned capability);
// Those of ours that matter to tracing: "CAP_BPF, CAP_PERFMON".
std::string describe_capabilities();
// Keeps a program that we execute from inheriting them. Safe between fork and exec.
void withhold_capabilities();

// The first line of a file in /proc/sys or /sys. Empty if this kernel has no such setting.
std::string kernel_setting(const std::string& path);
std::string ptrace_scope();

void require_btf();
void require_capabilities();
void require_system_calls();
void require_perf_events();
void require_no_lockdown();
// Without this, other users' processes could not be told from ones that have nothing to trace.
void require_access_to_all_processes();
// All of the above, the last only for a trace of `all_processes`.
void require_privileges(bool all_processes);

void require_user_probes();
void require_memory_access(Pid pid);

}  // namespace pintrace
