#pragma once

#include <map>

#include "system/process/proc.hpp"

namespace pintrace {

// A process in a container knows its threads by other ids than we do.
class ThreadIds {
 public:
  ThreadIds(Pid pid, bool has_own_namespace) : pid_(pid), has_own_namespace_(has_own_namespace) {}

  // 0 if there is no such thread.
  Pid tid_of(Pid own_tid) {
    if (!has_own_namespace_) return own_tid;
    if (!tids_.contains(own_tid)) tids_.merge(tids_by_own_tid(pid_));
    return tids_[own_tid];
  }

 private:
  Pid pid_;
  bool has_own_namespace_;
  std::map<Pid, Pid> tids_;
};

}  // namespace pintrace
