#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/read.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

class GroupMount;

// A group of cgroup version 2, with those below it.
class ControlGroup {
 public:
  // Takes its folder, or its path as /proc/PID/cgroup shows it. Throws if there is no such group.
  explicit ControlGroup(std::string_view path);

  [[nodiscard]] std::uint64_t id() const { return id_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  Read<bool> contains(Pid pid) const;

 private:
  std::shared_ptr<const GroupMount> mount_;
  std::string path_;
  std::uint64_t id_ = 0;
};

// The files of one group.
struct GroupFiles {
  std::shared_ptr<const GroupMount> mount;
  std::string folder;

  // Absent if the group has no such file.
  Read<std::string> read(std::string_view name) const;
};

// A process's group in a hierarchy and the groups around that, from its own outwards. From inside a container
// they are reached through the mounts of process 1. Absent if there is no such hierarchy.
Read<std::vector<GroupFiles>> find_groups(Pid pid, std::string_view hierarchy);

// The same in the hierarchy that has a controller, such as "cpu". That is version 2 unless version 1 has it.
Read<std::vector<GroupFiles>> find_groups_of_controller(Pid pid, std::string_view controller);

// In a text whose lines are a key and a number.
Read<std::uint64_t> keyed_number(const std::string& text, std::string_view wanted);

// Whether we run in the process's group of that hierarchy, or in a group below it.
bool shares_group_with_us(Pid pid, std::string_view hierarchy);

}  // namespace pintrace
