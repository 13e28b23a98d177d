#include "system/process/control_group.hpp"

#include <fmt/core.h>
#include <mntent.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "system/process/proc.hpp"

namespace pintrace {
namespace {

constexpr std::string_view kLinePrefix = "0::";

std::string find_mount() {
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(setmntent("/proc/self/mounts", "re"), endmntent);
  for (const mntent* mount = nullptr; mounts && (mount = getmntent(mounts.get())) != nullptr;) {
    if (std::string_view(mount->mnt_type) == "cgroup2") return mount->mnt_dir;
  }
  throw Error("cgroup version 2 is not mounted; mount it with: mount -t cgroup2 none /sys/fs/cgroup");
}

bool is_within(const std::string& path, const std::string& folder) {
  return folder == "/" || (path + "/").starts_with(folder + "/");
}

}  // namespace

ControlGroup::ControlGroup(std::string_view path) {
  const std::string mount = find_mount();
  std::string given(path.substr(0, path.find_last_not_of(" \t\r\n") + 1));
  if (given.starts_with(kLinePrefix)) given.erase(0, kLinePrefix.size());
  std::error_code error;
  const std::string folder =
      std::filesystem::canonical(is_within(given, mount) ? given : mount + "/" + given, error);
  struct stat status{};
  if (!is_within(folder, mount) || stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
    throw Error(
        fmt::format("there is no control group {} in {}; /proc/PID/cgroup shows a process's", given, mount));
  path_ = folder == mount ? "/" : folder.substr(mount.size());
  id_ = status.st_ino;
}

bool ControlGroup::contains(Pid pid) const {
  std::ifstream groups(proc_path(pid, "cgroup"));
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with(kLinePrefix)) return is_within(line.substr(kLinePrefix.size()), path_);
  }
  return false;
}

}  // namespace pintrace
