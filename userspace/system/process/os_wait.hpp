#pragma once

#include "model/dump.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// What the system call that a thread is in waits for.
struct OsWait {
  WaitKind kind = WaitKind::native;  // `file` for any descriptor
  int fd = -1;
  bool sends = false;
  bool timed = false;  // of a futex
  Address futex = 0;
  bool is_epoll = false;  // then `fd` is its instance
};

// Absent if it is running.
Read<OsWait> read_os_wait(Pid pid, Pid tid);

}  // namespace pintrace
