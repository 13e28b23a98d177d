#pragma once

#include <ctime>
#include <optional>

#include "model/waits.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

struct SystemCall {
  int number = -1;  // negative in a page fault
  std::array<std::uint64_t, 5> arguments{};
};

// Where a system call has its timeout.
struct CallTimeout {
  enum class Form : std::uint8_t { unknown, milliseconds, timespec, timeval };

  Form form = Form::unknown;
  std::uint64_t value = 0;           // the milliseconds, or the address of the structure
  std::optional<clockid_t> clock{};  // if it is a deadline

  // The length, or the deadline.
  Read<Nanos> read(const Memory& memory) const;
};

// What the system call that a thread is in waits for.
struct OsWait {
  WaitKind kind = WaitKind::native;  // `file` to read or write any descriptor
  int fd = -1;
  bool sends = false;
  bool timed = false;  // by the call's arguments
  Address futex = 0;
  bool is_epoll = false;  // then `fd` is its instance
  CallTimeout timeout{};
  bool obeys_socket = false;  // if the first argument is a socket, its own timeouts apply
};

Read<OsWait> wait_in(const SystemCall& call, const Memory& memory);
// Absent if it is running.
Read<OsWait> read_os_wait(Pid pid, Pid tid);
// The kernel's function that a sleeping thread is in. Absent if the kernel does not tell.
Read<std::string> read_kernel_wait(Pid pid, Pid tid);

}  // namespace pintrace
