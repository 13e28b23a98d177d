#include "system/process/proc.hpp"

#include <bcc/bcc_proc.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <charconv>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "system/process/privileges.hpp"

namespace pintrace {
namespace {

// The last value on a line of a status file. The name, which could imitate any line, has its newlines
// escaped.
std::string status_field(const std::string& path, std::string_view label, const char* separators = "\t") {
  std::ifstream status(path);
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(label)) return line.substr(line.find_last_of(separators) + 1);
  }
  return {};
}

template <class Number>
std::optional<Number> number_in(std::string_view text, int base = 10) {
  Number number = 0;
  return std::from_chars(text.begin(), text.end(), number, base).ec == std::errc() ? std::optional(number)
                                                                                   : std::nullopt;
}

std::vector<Pid> numbered_entries(const std::string& folder) {
  std::vector<Pid> ids;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder, gone), end; entry != end; entry.increment(gone)) {
    if (const auto id = number_in<Pid>(entry->path().filename().native())) ids.push_back(*id);
  }
  return ids;
}

std::string thread_status(Pid pid, Pid tid) { return proc_path(pid, fmt::format("task/{}/status", tid)); }

// The id that a thread has in its own namespace.
Pid own_tid(Pid pid, Pid tid) {
  return number_in<Pid>(status_field(thread_status(pid, tid), "NSpid:")).value_or(tid);
}

// The fields of /proc/PID/stat that follow the name, which may have any character.
std::istringstream stat_after_name(Pid pid) {
  std::string stat;
  std::getline(std::ifstream(proc_path(pid, "stat")), stat, '\0');
  return std::istringstream(stat.substr(stat.rfind(')') + 1));
}

}  // namespace

std::string proc_path(Pid pid, std::string_view entry) { return fmt::format("/proc/{}/{}", pid, entry); }

std::optional<std::uint64_t> count_writes(Pid pid) {
  return number_in<std::uint64_t>(status_field(proc_path(pid, "io"), "syscw:", " "));
}

std::uint32_t own_pid_namespace() {
  std::error_code ignored;
  struct stat status{};
  if (std::filesystem::read_symlink("/proc/self", ignored) != std::to_string(getpid()) ||
      stat("/proc/self/ns/pid", &status) != 0) {
    throw Error("/proc does not show this pid namespace; mount it with: mount -t proc proc /proc");
  }
  return static_cast<std::uint32_t>(status.st_ino);
}

Fd try_open_process(Pid pid) { return Fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))); }

bool has_exited(const Fd& process) {
  pollfd exit{process.get(), POLLIN, 0};
  return !process || poll(&exit, 1, 0) == 1;
}

Fd open_process(Pid pid) {
  Fd process = try_open_process(pid);
  if (!has_exited(process)) {
    require_memory_access(pid);
    return process;
  }
  if (!process && errno == EMFILE) throw system_error(fmt::format("open process {}", pid));
  require_system_calls();
  if (const auto owner = number_in<Pid>(status_field(proc_path(pid, "status"), "Tgid:"));
      owner && *owner != pid) {
    throw Error(fmt::format("{} is a thread of process {}; trace that with -p {}", pid, *owner, *owner));
  }
  throw Error(
      fmt::format("no such process: {}; check the pid with ps or pgrep{}", pid, hint_for_container_pid(pid)));
}

std::vector<Pid> list_processes() { return numbered_entries("/proc"); }

std::vector<Pid> list_threads(Pid pid) { return numbered_entries(proc_path(pid, "task")); }

// Not every kernel has the file `children`, and it lists those of one thread only.
std::vector<Pid> list_live_children(Pid pid) {
  std::vector<Pid> children = list_processes();
  std::erase_if(children, [&](Pid other) {
    char state = 0;
    Pid parent = 0;
    return !(stat_after_name(other) >> state >> parent) || parent != pid || state == 'Z' || state == 'X';
  });
  return children;
}

std::map<Pid, Pid> tids_by_own_tid(Pid pid) {
  std::map<Pid, Pid> tids;
  for (const Pid tid : list_threads(pid)) tids[own_tid(pid, tid)] = tid;
  return tids;
}

std::optional<Pid> find_namespace_pid(Pid pid) {
  const Pid own = own_tid(pid, pid);
  return own != pid ? std::optional(own) : std::nullopt;
}

std::string hint_for_container_pid(Pid pid) {
  constexpr std::size_t kMostListed = 10;
  std::vector<std::string> found;
  for (const Pid outer : list_processes()) {
    if (found.size() < kMostListed && find_namespace_pid(outer) == pid)
      found.push_back(fmt::format("{} ({})", outer, process_name(outer)));
  }
  return found.empty() ? ""
                       : fmt::format("; if {} is its pid inside a container, use the host's: {}", pid,
                                     fmt::join(found, " or "));
}

bool is_stopped(Pid pid) {
  return status_field(proc_path(pid, "status"), "State:").find("stop") != std::string::npos;
}

// A fatal signal is pending for each thread until that thread takes it, which then sets its flags.
bool is_ending(Pid pid) {
  constexpr std::uint64_t kExitingOrSignalled = 0x4 | 0x400;
  constexpr int kFieldsBeforeFlags = 6;
  for (const std::string_view label : {"ShdPnd:", "SigPnd:"}) {
    const auto pending = number_in<std::uint64_t>(status_field(proc_path(pid, "status"), label), 16);
    if (!pending || (*pending >> (SIGKILL - 1) & 1U) != 0) return true;
  }
  std::istringstream fields = stat_after_name(pid);
  std::string skipped;
  for (int count = 0; count < kFieldsBeforeFlags; ++count) fields >> skipped;
  std::uint64_t flags = 0;
  return !(fields >> flags) || (flags & kExitingOrSignalled) != 0;
}

Read<std::uint64_t> count_of_sleeps(Pid pid, Pid tid) {
  const std::string state = status_field(thread_status(pid, tid), "State:");
  if (!state.empty() && !state.starts_with('S') && !state.starts_with('D')) return Absent();
  const auto count =
      number_in<std::uint64_t>(status_field(thread_status(pid, tid), "voluntary_ctxt_switches:"));
  return count && !state.empty() ? Read<std::uint64_t>(*count) : Failed();
}

std::string thread_name(Pid pid, Pid tid) {
  std::string name;
  std::getline(std::ifstream(proc_path(pid, fmt::format("task/{}/comm", tid))), name, '\0');
  if (name.ends_with('\n')) name.pop_back();  // the kernel's; any others are the name's own
  return name;
}

std::string process_name(Pid pid) { return thread_name(pid, pid); }

std::optional<std::vector<MapEntry>> read_executable_maps(Pid pid) {
  std::vector<MapEntry> entries;
  const auto add = [](mod_info* module, int /*in_target_namespace*/, void* list) {
    // BCC also lists where JIT compilers may have left symbols, at address 0.
    if (module->start_addr == 0 || module->inode == 0) return 0;
    const auto device =
        makedev(static_cast<unsigned>(module->dev_major), static_cast<unsigned>(module->dev_minor));
    static_cast<std::vector<MapEntry>*>(list)->push_back(
        {module->start_addr, module->end_addr, module->file_offset, device, module->inode, module->name});
    return 0;
  };
  if (bcc_procutils_each_module(static_cast<int>(pid), add, &entries) != 0) return std::nullopt;
  return entries;
}

}  // namespace pintrace
