#include "formats/recording/input.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstring>

#include "base/user_path.hpp"

namespace pintrace::recording {
namespace {

constexpr std::size_t kReadAhead = std::size_t{64} * 1024;

Error failure(const std::string& name, const PathError& error) {
  return Error(fmt::format("cannot read {}: {}; {}", name, error.what(),
                           error.number() == EACCES ? "a recording is private, so ask its owner for a copy"
                                                    : "name a file that pintrace record wrote"));
}

std::string name_of_input(const std::string& path) { return path == "-" ? "standard input" : path; }

Fd open_input(const std::string& path) try {
  Fd file = path == "-" ? Fd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) : open_user_file(path);
  if (!file) throw PathError(errno);
  return file;
} catch (const PathError& error) {
  throw failure(name_of_input(path), error);
}

}  // namespace

Input::Input(const std::string& path) : Input(open_input(path), name_of_input(path)) {}

Input::Input(Fd file, std::string name) : name_(std::move(name)), file_(std::move(file)) {
  if (isatty(file_.get()) == 1)
    throw Error(name_ + " is a terminal; name a recording, or pipe one in", ExitStatus::usage);
}

void Input::seek(std::uint64_t offset) {
  if (lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET) < 0) throw failure(name_, PathError(errno));
  offset_ = offset;
  first_ = filled_ = 0;
  ended_ = false;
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
    if (got < 0 && errno != EINTR) throw failure(name_, PathError(errno));
    if (got > 0) filled_ += static_cast<std::size_t>(got);
  }
  return std::string_view(buffer_).substr(first_, filled_ - first_);
}

}  // namespace pintrace::recording
