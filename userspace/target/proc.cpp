#include "target/proc.hpp"

#include <bcc/bcc_proc.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <charconv>
#include <filesystem>
#include <fstream>

namespace pintrace {
namespace {

std::optional<Pid> process_of_thread(Pid tid) {
  std::ifstream status(proc_path(tid, "status"));
  for (std::string word; status >> word;) {
    if (Pid pid = 0; word == "Tgid:" && status >> pid) return pid;
  }
  return std::nullopt;
}

}  // namespace

std::string proc_path(Pid pid, std::string_view entry) { return fmt::format("/proc/{}/{}", pid, entry); }

std::uint32_t own_pid_namespace() {
  std::error_code ignored;
  struct stat status {};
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
  if (!has_exited(process)) return process;
  if (!process && errno == EMFILE) throw system_error(fmt::format("open process {}", pid));
  if (const auto owner = process_of_thread(pid); owner && *owner != pid) {
    throw Error(fmt::format("{} is a thread of process {}; trace that with -p {}", pid, *owner, *owner));
  }
  throw Error(fmt::format("no such process: {}; check the pid with ps or pgrep", pid));
}

std::vector<Pid> list_processes() {
  std::vector<Pid> pids;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    Pid pid = 0;
    if (std::from_chars(name.data(), name.data() + name.size(), pid).ec == std::errc()) pids.push_back(pid);
  }
  return pids;
}

std::string process_name(Pid pid) {
  std::string name;
  std::getline(std::ifstream(proc_path(pid, "comm")), name);
  return name;
}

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
