#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/fd.hpp"
#include "base/read.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// Names the hierarchy of cgroup version 2. One of version 1 is named by a controller, such as "cpu".
inline constexpr std::string_view kUnifiedHierarchy;

// A process's group as /proc shows it to us: from the root of our cgroup namespace, so it may start with
// "/..". Absent if there is no such hierarchy.
Read<std::string> read_group_path(Pid pid, std::string_view hierarchy);

// A hierarchy of control groups, or a part of one, as some process has it mounted.
class GroupMount {
 public:
  static std::optional<GroupMount> find(Pid mounter, std::string_view hierarchy);

  // Where that process has it.
  [[nodiscard]] const std::string& mount_point() const { return mount_point_; }
  [[nodiscard]] bool has_whole_hierarchy() const;
  // Turns a result of read_group_path() into a path from the mount's top, such as "/app". Nothing if the
  // group is not in the mount.
  [[nodiscard]] std::optional<std::filesystem::path> locate(std::string_view group) const;
  [[nodiscard]] bool has(const std::filesystem::path& located) const;
  // Absent if there is no such file.
  Read<std::string> read(const std::filesystem::path& located) const;

 private:
  // A path from the root of our cgroup namespace.
  struct Route {
    explicit Route(std::string_view path);

    std::size_t steps_up = 0;
    std::filesystem::path down = "/";
  };

  GroupMount(std::string_view hierarchy, Fd top, std::string mount_point, std::string_view route_to_top);
  [[nodiscard]] Fd open(const std::filesystem::path& located, int flags) const;
  [[nodiscard]] std::optional<std::filesystem::path> find_namespace_root(const std::filesystem::path& below,
                                                                         std::size_t depth,
                                                                         const Route& own_group) const;

  bool is_unified_;
  Fd top_;
  std::string mount_point_;
  Route route_to_top_;
  std::optional<std::filesystem::path> namespace_root_;  // if that is in the mount
};

}  // namespace pintrace
