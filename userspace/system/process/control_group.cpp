#include "system/process/control_group.hpp"

#include <fmt/core.h>
#include <mntent.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include <array>
#include <map>
#include <optional>
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

constexpr std::string_view kLinePrefix = "0::";

struct GroupMount {
  std::string folder;
  bool is_version_2 = false;
};

// That of version 1 with this controller, or else that of version 2.
std::optional<GroupMount> find_mount_of(const std::string& controller) {
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(setmntent("/proc/self/mounts", "re"), endmntent);
  std::optional<GroupMount> found;
  mntent mount{};
  std::array<char, kPageSize> text{};
  while (mounts && getmntent_r(mounts.get(), &mount, text.data(), text.size()) != nullptr) {
    const std::string_view type = mount.mnt_type;
    if (type == "cgroup" && !controller.empty() && hasmntopt(&mount, controller.c_str()) != nullptr)
      return GroupMount{mount.mnt_dir};
    if (type == "cgroup2" && !found) found = {mount.mnt_dir, true};
  }
  return found;
}

std::string find_mount() {
  if (const auto mount = find_mount_of({})) return mount->folder;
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

// A line is "NUMBER:CONTROLLER,...:PATH".
std::vector<std::string> control_folders(Pid pid, std::string_view controller) {
  thread_local std::map<std::string, std::optional<GroupMount>> known_mounts;
  const auto [known, is_new] = known_mounts.try_emplace(std::string(controller));
  if (is_new) known->second = find_mount_of(known->first);
  const std::optional<GroupMount>& mount = known->second;
  std::vector<std::string> folders;
  std::ifstream groups(proc_path(pid, "cgroup"));
  for (std::string line; mount && folders.empty() && std::getline(groups, line);) {
    const std::size_t first = line.find(':') + 1, second = line.find(':', first);
    const std::string controllers = fmt::format(",{},", line.substr(first, second - first));
    if (controllers.find(fmt::format(",{},", mount->is_version_2 ? "" : controller)) == std::string::npos)
      continue;
    for (std::filesystem::path path = line.substr(second + 1);; path = path.parent_path()) {
      folders.push_back(mount->folder + path.string());
      if (path == path.parent_path()) break;
    }
  }
  return folders;
}

}  // namespace pintrace
