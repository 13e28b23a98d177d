// What /proc says about processes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// An executable mapping of a file, as the kernel reports it.
struct MapEntry {
  Address start = 0;
  Address end = 0;
  std::uint64_t offset = 0;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::string path;
};

std::string proc_path(Pid pid, std::string_view entry);

// Throws unless /proc is that of our own pid namespace. Returns that namespace's inode.
std::uint32_t own_pid_namespace();

// Throws, saying what to do instead, if there is no such process or we may not read its memory.
Fd open_process(Pid pid);
// Returns nothing if there is no such process.
Fd try_open_process(Pid pid);
bool has_exited(const Fd& process);

std::vector<Pid> list_processes();
std::vector<Pid> list_threads(Pid pid);
std::vector<Pid> list_live_children(Pid pid);
std::string process_name(Pid pid);
std::string thread_name(Pid pid, Pid tid);

// Its calls of write() and the like so far.
std::optional<std::uint64_t> count_writes(Pid pid);
// By a signal or a debugger.
bool is_stopped(Pid pid);
// Whether the process has gone, or has been killed and is on its way.
bool is_ending(Pid pid);
// The pid that the process has in its own namespace, if that differs.
std::optional<Pid> find_namespace_pid(Pid pid);
// "; if 7 is its pid inside a container, use the host's: 4242 (java)". Empty if no container has a process
// with that pid.
std::string hint_for_container_pid(Pid pid);
// The process's threads, by the ids that they have in its own namespace.
std::map<Pid, Pid> tids_by_own_tid(Pid pid);
// How often a thread has gone to sleep. Absent unless it is asleep now.
Read<std::uint64_t> count_of_sleeps(Pid pid, Pid tid);
// Returns nothing if the process is gone or not ours to read.
std::optional<std::vector<MapEntry>> read_executable_maps(Pid pid);

}  // namespace pintrace
