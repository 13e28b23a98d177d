#include "formats/recording/input.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>
#include <system_error>

namespace pintrace::recording {
namespace {

constexpr std::size_t kReadAhead = std::size_t{64} * 1024;

}  // namespace

Input::Input(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_) throw failure(errno);
  if (isatty(file_.get()) == 1)
    throw Error(name_ + " is a terminal; name a recording, or pipe one in", ExitStatus::usage);
}

Error Input::failure(int error) const {
  return Error(fmt::format("cannot read {}: {}; {}", name_, std::generic_category().message(error),
                           error == EACCES ? "a recording is private, so ask its owner for a copy"
                                           : "name a file that pintrace record wrote"));
}

std::string_view Input::peek(std::size_t count) {
  while (!ended_ && filled_ - first_ < count) {
    if (first_ > 0) {
      filled_ -= first_;
      std::memmove(buffer_.data(), buffer_.data() + std::exchange(first_, 0), filled_);
    }
    buffer_.resize(std::max(buffer_.size(), count + kReadAhead));
    const ssize_t got = read(file_.get(), buffer_.data() + filled_, buffer_.size() - filled_);
    ended_ = got == 0;
    if (got < 0 && errno != EINTR) throw failure(errno);
    if (got > 0) filled_ += static_cast<std::size_t>(got);
  }
  return std::string_view(buffer_).substr(first_, filled_ - first_);
}

}  // namespace pintrace::recording
