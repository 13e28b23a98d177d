// The kernel's limits that a process has reached.
#pragma once

#include "model/snapshot.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

class DescriptorCount {
 public:
  explicit DescriptorCount(Pid pid);

  void add(int fd);
  Read<Limit> reached_limit() const;

 private:
  Read<std::uint64_t> most_;
  std::uint64_t open_ = 0;
};

// A failure becomes a gap.
void add_limit(Snapshot& snapshot, const Read<Limit>& limit);
// `short_of_memory` threads are held back for lack of it.
void add_group_limits(Snapshot& snapshot, Pid pid, std::uint32_t short_of_memory);

}  // namespace pintrace
