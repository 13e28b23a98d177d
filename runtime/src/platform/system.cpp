#include "platform/system.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <green/detail/spin_lock.hpp>
#include <system_error>

#include "platform/processor.hpp"

namespace green::detail {

GREEN_OPAQUE int last_error() noexcept {
  asm volatile("" ::: "memory");
  return errno;
}

void throw_system_error(const char* call, int error) {
  throw std::system_error(error, std::generic_category(), call);
}

UniqueFd::~UniqueFd() {
  if (fd_ >= 0) close(fd_);
}

timespec to_timespec(std::chrono::nanoseconds time) noexcept {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  return {seconds.count(), (time - seconds).count()};
}

bool futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Deadline deadline) noexcept {
  const timespec until = to_timespec(std::max(deadline.time().time_since_epoch(), Clock::duration::zero()));
  return syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                 deadline.is_never() ? nullptr : &until, nullptr, FUTEX_BITSET_MATCH_ANY) == 0 ||
         last_error() != ETIMEDOUT;
}

void futex_wake(std::atomic<std::uint32_t>& word) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
}

void Backoff::pause() noexcept {
  constexpr int kSpinsBeforeYield = 64;
  if (rounds_ < kSpinsBeforeYield) {
    ++rounds_;
    cpu_relax();
  } else {
    sched_yield();
  }
}

}  // namespace green::detail
