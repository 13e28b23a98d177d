// The few kernel services that the runtime uses directly.
#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>
#include <green/time.hpp>
#include <utility>

namespace green::detail {

// Reads errno in a function of its own. Compilers cache errno's address across calls, and after a switch that
// address may belong to another carrier.
int last_error() noexcept;
[[noreturn]] void throw_system_error(const char* call, int error = last_error());

class UniqueFd {
 public:
  UniqueFd() = default;
  // Throws if `fd` is the failure of `call`.
  UniqueFd(int fd, const char* call) : fd_(fd) {
    if (fd < 0) throw_system_error(call);
  }
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd();

  [[nodiscard]] int get() const noexcept { return fd_; }

 private:
  int fd_ = -1;
};

timespec to_timespec(std::chrono::nanoseconds time) noexcept;

// Returns false if the deadline passed.
bool futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected, Deadline deadline) noexcept;
void futex_wake(std::atomic<std::uint32_t>& word) noexcept;

// For state that other threads may still use while the process exits.
template <class T>
T& never_destroyed() {
  static T* const instance = new T();
  return *instance;
}

}  // namespace green::detail
