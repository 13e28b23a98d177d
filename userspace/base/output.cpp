#include "base/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include <cstdlib>
#include <system_error>
#include <tuple>

#include "base/caller.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kBufferSize = std::size_t{64} * 1024;
constexpr mode_t kPrivateMode = S_IRUSR | S_IWUSR;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Errors are ignored, since not every file system has owners and modes.
void make_private(const Fd& file) {
  const SudoCaller owner = sudo_caller().value_or(SudoCaller{geteuid(), getegid()});
  std::ignore = fchown(file.get(), owner.uid, owner.gid);
  fchmod(file.get(), kPrivateMode);
}

}  // namespace

FileOutput::FileOutput(std::string path, Access access) : path_(std::move(path)), access_(access) {
  if (path_.empty() || path_ == "-") return;
  const auto caller = sudo_caller();
  file_ = Fd(open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL,
                  access == Access::usual ? DEFFILEMODE : kPrivateMode));
  provisional_ = static_cast<bool>(file_);
  if (!file_ && errno == EEXIST) file_ = Fd(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file_) throw failure(errno);
  // Not every file system has owners.
  if (provisional_ && caller) std::ignore = fchown(fd(), caller->uid, caller->gid);
  if (access == Access::caller_only && is_regular_file() && flock(fd(), LOCK_EX | LOCK_NB) != 0 &&
      errno == EWOULDBLOCK) {
    throw Error(fmt::format("another pintrace is writing to {}; stop it, or choose another file", path_));
  }
}

FileOutput::~FileOutput() {
  if (provisional_) unlink(path_.c_str());
}

Error FileOutput::failure(int error) const {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return Error(fmt::format("cannot write to {}: {}; {}", path_.empty() ? "standard output" : path_,
                           std::generic_category().message(error),
                           full ? "free some space, or choose another place" : "choose another place"));
}

bool FileOutput::wants_colour() const {
  return isatty(fd()) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

bool FileOutput::overwrites(const std::string& input_path) const {
  std::error_code missing;
  return !provisional_ && is_regular_file() &&
         std::filesystem::equivalent(file_.path(), input_path == "-" ? "/dev/stdin" : input_path, missing);
}

bool FileOutput::is_regular_file() const {
  struct stat status{};
  return file_ && fstat(fd(), &status) == 0 && S_ISREG(status.st_mode);
}

void FileOutput::begin() {
  provisional_ = false;
  if (!is_regular_file()) return;
  if (ftruncate(fd(), 0) != 0) throw failure(errno);
  if (access_ == Access::caller_only) make_private(file_);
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

void FileOutput::prepare_to_drop() {
  if (!is_regular_file()) {
    throw Error("--max-size and --max-age need a regular file; record into one, or leave them out",
                ExitStatus::usage);
  }
  real_path_ = std::filesystem::read_symlink(file_.path());
  copy_path_ = real_path_.parent_path() / ("." + real_path_.filename().string() + ".trimmed");
  std::ignore = create_copy();
  unlink(copy_path_.c_str());
}

// The copy has a fixed name, so that those left behind by a killed pintrace do not pile up.
Fd FileOutput::create_copy() const {
  unlink(copy_path_.c_str());
  Fd copy(open(copy_path_.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, kPrivateMode));
  if (!copy) throw failure(errno);
  make_private(copy);
  flock(copy.get(), LOCK_EX | LOCK_NB);
  return copy;
}

void FileOutput::drop_front(std::uint64_t bytes) {
  flush();
  const Fd source = Fd::checked(open(file_.path().c_str(), O_RDONLY | O_CLOEXEC), "read " + path_);
  Fd copy = create_copy();
  auto offset = static_cast<off_t>(bytes);
  ssize_t copied = 0;
  do {
    copied = sendfile(copy.get(), source.get(), &offset, INT32_MAX);
  } while (copied > 0);
  if (copied < 0 || fdatasync(copy.get()) != 0 || rename(copy_path_.c_str(), real_path_.c_str()) != 0) {
    const int error = errno;
    unlink(copy_path_.c_str());
    throw failure(error);
  }
  file_ = std::move(copy);
}

}  // namespace pintrace
