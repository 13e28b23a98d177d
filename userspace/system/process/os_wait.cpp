#include "system/process/os_wait.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/futex.h>
#include <poll.h>

#include <algorithm>
#include <fstream>

#include "base/text.hpp"
#include "system/arch/system_calls.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

using Form = CallTimeout::Form;
using Arguments = decltype(SystemCall::arguments);

std::optional<CallTimeout> in_milliseconds(std::uint64_t argument) {
  const auto count = static_cast<std::int32_t>(argument);
  if (count < 0) return std::nullopt;
  return CallTimeout{Form::milliseconds, static_cast<std::uint64_t>(count)};
}

std::optional<CallTimeout> stored_at(Address address, Form form = Form::timespec,
                                     std::optional<clockid_t> clock = {}) {
  if (address == 0) return std::nullopt;
  return CallTimeout{form, address, clock};
}

std::optional<CallTimeout> timeout_of_futex(const Arguments& arguments) {
  const int flags = static_cast<int>(arguments[1]), operation = flags & FUTEX_CMD_MASK;
  if (operation == FUTEX_WAIT) return stored_at(arguments[3]);
  const bool is_real = (flags & FUTEX_CLOCK_REALTIME) != 0 || operation == FUTEX_LOCK_PI;
  return stored_at(arguments[3], Form::timespec, is_real ? CLOCK_REALTIME : CLOCK_MONOTONIC);
}

std::optional<CallTimeout> timeout_of(std::string_view name, const Arguments& arguments) {
  if (name == "futex") return timeout_of_futex(arguments);
  if (name == "poll") return in_milliseconds(arguments[2]);
  if (name == "epoll_wait" || name == "epoll_pwait") return in_milliseconds(arguments[3]);
  if (name == "ppoll" || name == "rt_sigtimedwait") return stored_at(arguments[2]);
  if (name == "epoll_pwait2" || name == "semtimedop") return stored_at(arguments[3]);
  if (name == "select") return stored_at(arguments[4], Form::timeval);
  if (name == "pselect6") return stored_at(arguments[4]);
  if (name == "nanosleep") return stored_at(arguments[0]);
  if (name == "clock_nanosleep") {
    if ((arguments[1] & TIMER_ABSTIME) == 0) return stored_at(arguments[2]);
    return stored_at(arguments[2], Form::timespec, static_cast<clockid_t>(arguments[0]));
  }
  // It carries on a call that a stop has interrupted, with the same arguments. Only a poll may have no
  // timeout.
  if (name == "restart_syscall" && static_cast<std::int32_t>(arguments[2]) != -1) return CallTimeout();
  return std::nullopt;
}

Read<OsWait> object_of(std::string_view name, const Arguments& arguments, const Memory& memory) {
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return starts_with_word(name, names);
  };
  const int first = static_cast<int>(arguments[0]), second = static_cast<int>(arguments[1]);
  if (is({"poll", "ppoll"}) && second == 1) {
    const auto polled = memory.read<pollfd>(arguments[0]);
    if (!polled) return Failed();
    return OsWait{WaitKind::file, polled->fd, (polled->events & POLLIN) == 0};
  }
  if (name == "futex") return OsWait{.futex = arguments[0]};
  if (is({"epoll"})) return OsWait{.kind = WaitKind::selector, .fd = first, .is_epoll = true};
  if (is({"poll", "ppoll", "select", "pselect"}) || name == "io_uring_enter")
    return OsWait{WaitKind::selector};
  if (is({"nanosleep", "clock", "pause", "rt"})) return OsWait{WaitKind::sleep};
  if (is({"accept"})) return OsWait{.kind = WaitKind::connection, .obeys_socket = true};
  if (is({"wait", "waitid"})) return OsWait{WaitKind::child};
  if (name == "flock" || (name == "fcntl" && (second == F_SETLKW || second == F_OFD_SETLKW)))
    return OsWait{WaitKind::file_lock, first};
  const bool sends = is({"write", "writev", "pwrite", "pwritev", "sendto", "sendmsg", "sendmmsg", "sendfile",
                         "connect", "fsync", "fdatasync"});
  if (sends || is({"read", "readv", "pread", "preadv", "recvfrom", "recvmsg", "recvmmsg"}))
    return OsWait{.kind = WaitKind::file, .fd = first, .sends = sends, .obeys_socket = true};
  return OsWait();
}

}  // namespace

Read<Nanos> CallTimeout::read(const Memory& memory) const {
  if (form == Form::unknown) return Failed();
  if (form == Form::milliseconds) return Nanos(std::chrono::milliseconds(value));
  // A timeval has the same layout.
  const auto stored = memory.read<timespec>(value);
  const Nanos unit = form == Form::timeval ? std::chrono::microseconds(1) : Nanos(1);
  if (!stored || stored->tv_sec < 0 || stored->tv_nsec < 0 ||
      stored->tv_nsec >= std::chrono::seconds(1) / unit)
    return Failed();
  constexpr std::chrono::seconds kLongest = std::chrono::years(200);
  return std::min(std::chrono::seconds(stored->tv_sec), kLongest) + stored->tv_nsec * unit;
}

Read<OsWait> wait_in(const SystemCall& call, const Memory& memory) {
  const std::string name = system_call_name(call.number);
  const Read<OsWait> object = object_of(name, call.arguments, memory);
  if (!object) return Failed();
  OsWait wait = *object;
  const std::optional<CallTimeout> timeout = timeout_of(name, call.arguments);
  wait.timed = timeout.has_value();
  wait.timeout = timeout.value_or(CallTimeout());
  return wait;
}

Read<OsWait> read_os_wait(Pid pid, Pid tid) {
  std::ifstream file(proc_path(pid, fmt::format("task/{}/syscall", tid)));
  if (file.peek() == 'r') return Absent();
  SystemCall call;
  if (!(file >> call.number >> std::hex)) return Failed();
  for (std::uint64_t& argument : call.arguments) file >> argument;  // a page fault has fewer
  return wait_in(call, LiveMemory(pid));
}

Read<std::string> read_kernel_wait(Pid pid, Pid tid) {
  std::string function;
  if (!(std::ifstream(proc_path(pid, fmt::format("task/{}/wchan", tid))) >> function)) return Failed();
  if (function == "0") return Absent();
  // The compiler's copies of a function have suffixes such as ".isra.0".
  return function.substr(0, function.find('.'));
}

}  // namespace pintrace
