#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "base/fd.hpp"
#include "base/read.hpp"
#include "base/time.hpp"
#include "bpf/abi/tables.h"

namespace pintrace {

struct OpenFile : open_file {
  std::string unix_name;

  [[nodiscard]] bool has(file_flag flag) const { return (flags & flag) != 0; }
};

// By the ids that the process's own namespace has for them.
using ListedThreads = std::unordered_map<std::uint32_t, listed_thread>;

// The length of so many ticks of the kernel's timer.
Nanos time_of_ticks(std::uint64_t ticks);

// The threads and the descriptors of one process. Any thread may use it, also after the rest of the kernel's
// side has gone.
class ProcessTables {
 public:
  ProcessTables() = default;
  ProcessTables(std::uint32_t pid, Fd threads, Fd files)
      : pid_(pid), threads_(std::move(threads)), files_(std::move(files)) {}

  // The kernel ends the list early if a thread exits just as it is listed.
  Read<ListedThreads> read_threads() const;
  // Each descriptor once, the lowest first. Returns whether it has got through all.
  [[nodiscard]] bool visit_files(const std::function<void(const OpenFile&)>& visit) const;

 private:
  [[nodiscard]] bool is_ours(std::uint32_t pid) const { return pid == 0 || pid == pid_; }

  std::uint32_t pid_ = 0;
  Fd threads_, files_;  // links
};

}  // namespace pintrace
