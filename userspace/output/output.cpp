#include "output/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <cstdlib>
#include <system_error>
#include <tuple>

#include "base/caller.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kBufferSize = std::size_t{64} * 1024;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

FileOutput::FileOutput(std::string path) : path_(std::move(path)) {
  if (path_.empty() || path_ == "-") return;
  const auto caller = sudo_caller();
  file_ = Fd(open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, DEFFILEMODE));
  provisional_ = static_cast<bool>(file_);
  if (!file_ && errno == EEXIST) file_ = Fd(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file_) throw failure(errno);
  // Not every file system has owners.
  if (provisional_ && caller) std::ignore = fchown(fd(), caller->uid, caller->gid);
}

FileOutput::~FileOutput() {
  if (provisional_) unlink(path_.c_str());
}

Error FileOutput::failure(int error) const {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return Error(fmt::format("cannot write to {}: {}; {}", path_.empty() ? "standard output" : path_,
                           std::generic_category().message(error),
                           full ? "free some space, or choose another place with --output"
                                : "choose another place with --output"));
}

bool FileOutput::wants_colour() const {
  return isatty(fd()) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

void FileOutput::begin() {
  provisional_ = false;
  struct stat status {};
  if (file_ && fstat(fd(), &status) == 0 && S_ISREG(status.st_mode) && ftruncate(fd(), 0) != 0)
    throw failure(errno);
}

void FileOutput::write(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() >= kBufferSize) flush();
}

void FileOutput::flush() {
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t written = ::write(fd(), rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EPIPE) {
      throw OutputClosed();
    } else if (errno == EAGAIN) {
      pollfd room{fd(), POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      throw failure(errno);
    }
  }
  buffer_.clear();
}

}  // namespace pintrace
