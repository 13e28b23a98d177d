#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "base/time.hpp"
#include "system/process/proc.hpp"

namespace pintrace {

struct ProcessChange {
  enum class Kind { forked, executed, mapped, leader_exited, changes_lost };

  Kind kind = Kind::changes_lost;
  Nanos time{};
  Pid pid = 0;
  Pid parent = 0;    // forked
  std::string name;  // executed
  MapEntry entry;    // mapped
};

// Hears from perf of every fork, exec, exit and executable mapping on the machine, with its time.
class ProcessWatcher {
 public:
  ProcessWatcher();

  // Each is readable when there is news.
  [[nodiscard]] std::vector<int> fds() const;
  void drain(const std::function<void(ProcessChange)>& take);

 private:
  struct Unmap {
    void operator()(void* pages) const;
  };
  struct Buffer {
    Fd fd;
    std::unique_ptr<void, Unmap> pages;
  };

  std::vector<Buffer> buffers_;
  std::vector<std::byte> record_;
};

}  // namespace pintrace
