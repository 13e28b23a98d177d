#include "system/process/control_group.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <sstream>

#include "base/time.hpp"
#include "system/process/group_mount.hpp"

namespace pintrace {
namespace {

using SharedMount = std::shared_ptr<const GroupMount>;

bool is_within(const std::string& path, const std::string& folder) {
  return folder == "/" || (path + "/").starts_with(folder + "/");
}

SharedMount share_mount(Pid mounter, std::string_view hierarchy) {
  auto found = GroupMount::find(mounter, hierarchy);
  return found ? std::make_shared<const GroupMount>(*std::move(found)) : nullptr;
}

// The widest first. A container has only its own part mounted, but with the host's pids its process 1 has
// all.
std::vector<SharedMount> find_mounts(std::string_view hierarchy) {
  const SharedMount own = share_mount(static_cast<Pid>(getpid()), hierarchy);
  if (own && own->has_whole_hierarchy()) return {own};
  std::vector<SharedMount> mounts{share_mount(1, hierarchy), own};
  std::erase(mounts, nullptr);
  return mounts;
}

// A search that found less than the whole hierarchy is repeated now and then.
std::vector<SharedMount> known_mounts(std::string_view hierarchy) {
  struct Known {
    std::vector<SharedMount> mounts;
    Nanos valid_until{};
  };
  static std::mutex mutex;
  static std::map<std::string, Known> by_hierarchy;
  const std::lock_guard held(mutex);
  Known& known = by_hierarchy[std::string(hierarchy)];
  if (monotonic_now() < known.valid_until) return known.mounts;
  known.mounts = find_mounts(hierarchy);
  const bool is_whole = !known.mounts.empty() && known.mounts.front()->has_whole_hierarchy() &&
                        known.mounts.front()->locate("/");
  known.valid_until = is_whole ? Nanos::max() : monotonic_now() + std::chrono::seconds(10);
  return known.mounts;
}

bool is_in_initial_cgroup_namespace() {
  constexpr ino_t kInitialCgroupNamespace = 0xEFFFFFFB;
  struct stat status{};
  return stat("/proc/self/ns/cgroup", &status) == 0 && status.st_ino == kInitialCgroupNamespace;
}

}  // namespace

ControlGroup::ControlGroup(std::string_view path)
    : mount_(share_mount(static_cast<Pid>(getpid()), kUnifiedHierarchy)) {
  constexpr std::string_view kLinePrefix = "0::";
  if (!mount_)
    throw Error("--cgroup needs cgroup version 2, which is not mounted here; use -p PID or -a instead");
  const std::string& top = mount_->mount_point();
  std::string given(path.substr(0, path.find_last_not_of(" \t\r\n") + 1));
  if (given.starts_with(kLinePrefix)) given.erase(0, kLinePrefix.size());
  std::error_code error;
  const std::string folder =
      std::filesystem::canonical(is_within(given, top) ? given : top + "/" + given, error);
  struct stat status{};
  if (!is_within(folder, top) || stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
    throw Error(
        fmt::format("there is no control group {} in {}; /proc/PID/cgroup shows a process's", given, top));
  path_ = folder == top ? "/" : folder.substr(top.size());
  id_ = status.st_ino;
}

Read<bool> ControlGroup::contains(Pid pid) const {
  const auto group = read_group_path(pid, kUnifiedHierarchy);
  if (!group) return Failed();
  const auto located = mount_->locate(*group);
  return located && is_within(*located, path_);
}

Read<std::string> GroupFiles::read(std::string_view name) const {
  return mount->read(std::filesystem::path(folder) / name);
}

Read<std::vector<GroupFiles>> find_groups(Pid pid, std::string_view hierarchy) {
  const auto group = read_group_path(pid, hierarchy);
  if (group.is_absent()) return Absent();
  if (!group) return Failed();
  std::vector<GroupFiles> groups;
  // The root of a hierarchy has no settings, so it need not be mounted.
  if (*group == "/" && is_in_initial_cgroup_namespace()) return groups;
  for (const SharedMount& mount : known_mounts(hierarchy)) {
    const auto located = mount->locate(*group);
    if (!located || !mount->has(*located)) continue;
    for (std::filesystem::path folder = *located;; folder = folder.parent_path()) {
      groups.push_back({mount, folder});
      if (folder == "/") return groups;
    }
  }
  return Failed();
}

Read<std::vector<GroupFiles>> find_groups_of_controller(Pid pid, std::string_view controller) {
  auto groups = find_groups(pid, controller);
  return groups.is_absent() ? find_groups(pid, kUnifiedHierarchy) : groups;
}

Read<std::uint64_t> keyed_number(const std::string& text, std::string_view wanted) {
  std::istringstream lines(text);
  std::string key;
  for (std::uint64_t number = 0; lines >> key >> number;) {
    if (key == wanted) return number;
  }
  return Failed();
}

bool shares_group_with_us(Pid pid, std::string_view hierarchy) {
  const auto its = read_group_path(pid, hierarchy),
             ours = read_group_path(static_cast<Pid>(getpid()), hierarchy);
  return its && ours && !ours->starts_with("/..") && is_within(*ours, *its);
}

}  // namespace pintrace
