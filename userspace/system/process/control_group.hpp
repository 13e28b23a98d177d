#pragma once

#include <string>

#include <vector>
#include "system/process/memory.hpp"

namespace pintrace {

// A group of cgroup version 2, with those below it.
class ControlGroup {
 public:
  // Takes its folder, or its path as /proc/PID/cgroup shows it. Throws if there is no such group.
  explicit ControlGroup(std::string_view path);

  [[nodiscard]] std::uint64_t id() const { return id_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool contains(Pid pid) const;

 private:
  std::string path_;
  std::uint64_t id_ = 0;
};

// The folders of the groups that put a process under a controller, such as "cpu", from its own outwards. They
// are of version 1 if that has the controller.
std::vector<std::string> control_folders(Pid pid, std::string_view controller);

}  // namespace pintrace
