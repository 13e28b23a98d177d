#pragma once

#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

#include "base/error.hpp"

namespace pintrace {

// Owns a file descriptor, or nothing.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) noexcept : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) close(fd_);
  }

  // Takes the result of a system call, and throws if that failed.
  static Fd checked(long fd, std::string_view action) {
    if (fd < 0) throw system_error(action);
    return Fd(static_cast<int>(fd));
  }

  explicit operator bool() const noexcept { return fd_ >= 0; }
  [[nodiscard]] int get() const noexcept { return fd_; }
  // For libraries that want a path: it leads to this very file, even a deleted one.
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(fd_); }

 private:
  int fd_ = -1;
};

}  // namespace pintrace
