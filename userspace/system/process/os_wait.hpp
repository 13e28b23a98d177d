#pragma once

#include "model/dump.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// What the system call that a thread is in waits for.
struct OsWait {
  WaitKind kind = WaitKind::native;  // `file` for any descriptor
  int fd = -1;
  bool sends = false;
};

// Absent if it is running.
Read<OsWait> read_os_wait(Pid pid, Pid tid);

}  // namespace pintrace
