#include "system/process/group_mount.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <array>
#include <fstream>
#include <sstream>

#include "system/process/proc.hpp"

namespace pintrace {
namespace {

namespace fs = std::filesystem;

bool is_listed(std::string_view word, std::string_view comma_separated) {
  return fmt::format(",{},", comma_separated).find(fmt::format(",{},", word)) != std::string::npos;
}

// The table of mounts writes white space and backslashes in octal, like \040.
std::string without_escapes(std::string path) {
  for (std::size_t at = 0; (at = path.find('\\', at)) != std::string::npos; ++at)
    path.replace(at, 4, 1, static_cast<char>(std::strtol(path.substr(at + 1, 3).c_str(), nullptr, 8)));
  return path;
}

}  // namespace

// A line is "NUMBER:CONTROLLER,...:PATH".
Read<std::string> read_group_path(Pid pid, std::string_view hierarchy) {
  std::ifstream groups(proc_path(pid, "cgroup"));
  if (groups.peek() == EOF) return Failed();
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':') + 1, second = line.find(':', first);
    if (is_listed(hierarchy, line.substr(first, second - first))) return line.substr(second + 1);
  }
  return Absent();
}

GroupMount::Route::Route(std::string_view path) {
  for (const fs::path& name : fs::path(path).relative_path()) {
    if (name == "..") {
      ++steps_up;
    } else {
      down /= name;
    }
  }
}

// A line is "ID PARENT MAJOR:MINOR TOP MOUNT_POINT ... - TYPE SOURCE OPTIONS".
std::optional<GroupMount> GroupMount::find(Pid mounter, std::string_view hierarchy) {
  std::ifstream mounts(proc_path(mounter, "mountinfo"));
  for (std::string line; std::getline(mounts, line);) {
    const bool is_wanted = hierarchy == kUnifiedHierarchy
                               ? line.find(" - cgroup2 ") != std::string::npos
                               : line.find(" - cgroup ") != std::string::npos &&
                                     is_listed(hierarchy, line.substr(line.rfind(' ') + 1));
    if (!is_wanted) continue;
    std::string id, parent, device, route, mount_point;
    std::istringstream(line) >> id >> parent >> device >> route >> mount_point;
    mount_point = without_escapes(mount_point);
    Fd top(::open(proc_path(mounter, "root" + mount_point).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    // Another mount may cover it.
    struct stat status{};
    if (fstat(top.get(), &status) == 0 &&
        device == fmt::format("{}:{}", major(status.st_dev), minor(status.st_dev)))
      return GroupMount(hierarchy, std::move(top), mount_point, without_escapes(route));
  }
  return std::nullopt;
}

GroupMount::GroupMount(std::string_view hierarchy, Fd top, std::string mount_point,
                       std::string_view route_to_top)
    : is_unified_(hierarchy == kUnifiedHierarchy),
      top_(std::move(top)),
      mount_point_(std::move(mount_point)),
      route_to_top_(route_to_top) {
  if (route_to_top_.steps_up == 0 || route_to_top_.down != "/") return;
  if (const auto own = read_group_path(static_cast<Pid>(getpid()), hierarchy);
      own && Route(*own).steps_up == 0)
    namespace_root_ = find_namespace_root("/", route_to_top_.steps_up, Route(*own));
}

// The kernel tells how deep the root of our namespace lies, but not its name. It is the group at that depth
// below which we find ourselves.
std::optional<fs::path> GroupMount::find_namespace_root(const fs::path& below, std::size_t depth,
                                                        const Route& own_group) const {
  if (depth == 0) {
    const std::string members = read(below / own_group.down.relative_path() / "cgroup.procs").value_or("");
    const bool has_us = ("\n" + members).find(fmt::format("\n{}\n", getpid())) != std::string::npos;
    return has_us ? std::optional(below) : std::nullopt;
  }
  const Fd folder = open(below, O_PATH);
  std::error_code gone;
  for (fs::directory_iterator entry(folder.path(), gone), end; entry != end; entry.increment(gone)) {
    if (!entry->is_directory(gone)) continue;
    if (auto found = find_namespace_root(below / entry->path().filename(), depth - 1, own_group))
      return found;
  }
  return std::nullopt;
}

// The root of version 2 alone lacks the first file, and the root of version 1 alone has the second.
bool GroupMount::has_whole_hierarchy() const {
  return is_unified_ ? read("/cgroup.events").is_absent() : has("/release_agent");
}

std::optional<fs::path> GroupMount::locate(std::string_view group) const {
  const Route route(group);
  if (route.steps_up == route_to_top_.steps_up) {
    const fs::path inside = route.down.lexically_relative(route_to_top_.down);
    if (*inside.begin() == "..") return std::nullopt;
    return inside == "." ? "/" : "/" / inside;
  }
  if (route.steps_up > route_to_top_.steps_up || !namespace_root_) return std::nullopt;
  fs::path located = *namespace_root_;
  for (std::size_t step = 0; step < route.steps_up; ++step) located = located.parent_path();
  return route.down == "/" ? located : located / route.down.relative_path();
}

// The mounter may be a target, so nothing that it has mounted on top is opened.
Fd GroupMount::open(const fs::path& located, int flags) const {
  const open_how how{.flags = static_cast<unsigned>(flags | O_CLOEXEC),
                     .mode = 0,
                     .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_XDEV};
  return Fd(static_cast<int>(syscall(SYS_openat2, top_.get(), located.c_str(), &how, sizeof how)));
}

bool GroupMount::has(const fs::path& located) const { return static_cast<bool>(open(located, O_PATH)); }

Read<std::string> GroupMount::read(const fs::path& located) const {
  const Fd file = open(located, O_RDONLY);
  if (!file) return errno == ENOENT ? Read<std::string>(Absent()) : Failed();
  std::string text;
  std::array<char, kPageSize> some{};
  for (ssize_t size = 0; (size = ::read(file.get(), some.data(), some.size())) != 0;) {
    if (size < 0) return Failed();
    text.append(some.data(), static_cast<std::size_t>(size));
  }
  return text;
}

}  // namespace pintrace
