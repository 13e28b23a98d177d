#include "base/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <cstdlib>

#include "base/caller.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kBufferSize = std::size_t{64} * 1024;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_same_file(int one, int other) {
  struct stat first{}, second{};
  return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

bool is_regular(int fd) {
  struct stat status{};
  return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

uid_t owner_of(const Fd& file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) throw PathError(errno);
  return status.st_uid;
}

// A file system that has no size, such as ramfs, reports no free blocks either.
bool lacks_room(int fd, std::uint64_t bytes) {
  struct statvfs disk{};
  return fstatvfs(fd, &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < bytes;
}

}  // namespace

FileOutput::FileOutput(std::string path) : path_(std::move(path)) {
  if (path_.empty() || path_ == "-") return;
  try {
    opened_ = open_user_file_to_write(path_);
  } catch (const PathError& error) {
    throw failure(error);
  }
  if (is_named_file() && flock(fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw Error(fmt::format("another pintrace is writing to {}; stop it, or choose another file", path_));
  provisional_ = opened_.is_new;
}

FileOutput::~FileOutput() {
  if (provisional_) opened_.folder.remove(opened_.name);
}

Error FileOutput::failure(const PathError& error) const {
  const bool full = error.number() == ENOSPC || error.number() == EDQUOT || error.number() == EFBIG;
  return Error(fmt::format("cannot write to {}: {}; {}", path_.empty() ? "standard output" : path_,
                           error.what(),
                           full ? "free some space, or choose another place" : "choose another place"));
}

bool FileOutput::is_standard_output() const {
  return !opened_.file || (opened_.name.empty() && is_same_file(fd(), STDOUT_FILENO));
}

bool FileOutput::wants_colour() const {
  return isatty(fd()) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

bool FileOutput::overwrites(const std::string& input_path) const {
  if (provisional_ || !is_regular(fd())) return false;
  try {
    return is_same_file(fd(), input_path == "-" ? STDIN_FILENO : open_user_file(input_path, O_PATH).get());
  } catch (const PathError&) {
    return false;  // whoever reads it reports that
  }
}

// A descriptor that we were given is a stream, even if it leads to a file: the shell has prepared that.
bool FileOutput::is_named_file() const { return !opened_.name.empty() && is_regular(fd()); }

void FileOutput::begin(std::uint64_t kept) {
  provisional_ = false;
  if (!is_named_file()) return;
  const auto size = static_cast<off_t>(kept);
  if (ftruncate(fd(), size) != 0 || lseek(fd(), size, SEEK_SET) < 0) throw failure(PathError(errno));
  // This may fail: only its owner can do it, and not every file system has modes.
  if (!opened_.is_new) as_caller([&] { return fchmod(fd(), S_IRUSR | S_IWUSR); });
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
      throw failure(PathError(errno));
    }
  }
  buffer_.clear();
}

void FileOutput::prepare_to_drop() {
  if (!is_named_file()) {
    throw Error("--max-size and --max-age need a regular file; record into one, or leave them out",
                ExitStatus::usage);
  }
  try {
    const Fd trial = create_copy();
    opened_.folder.remove(copy_name());
  } catch (const PathError& error) {
    opened_.folder.remove(copy_name());
    throw failure(error);
  }
}

// The copy has a fixed name, so that those left behind by a killed pintrace do not pile up.
Fd FileOutput::create_copy() const {
  if (!opened_.folder.remove(copy_name())) throw PathError(errno);
  Fd copy = opened_.folder.create(copy_name());
  const uid_t owner = owner_of(opened_.file);
  if (owner_of(copy) != owner &&
      as_caller([&] { return fchown(copy.get(), owner, static_cast<gid_t>(-1)); }) != 0)
    throw PathError(fmt::format("it belongs to user {}, and dropping old events would change that", owner));
  flock(copy.get(), LOCK_EX | LOCK_NB);
  return copy;
}

Fd FileOutput::read_back() const {
  Fd source(as_caller([&] { return open(opened_.file.path().c_str(), O_RDONLY | O_CLOEXEC); }));
  if (!source) throw failure(PathError(errno));
  return source;
}

void FileOutput::drop_front(std::uint64_t bytes) try {
  flush();
  // A copy that cannot succeed would take the last of the disk from other programs, and again at every retry.
  if (lacks_room(fd(), static_cast<std::uint64_t>(lseek(fd(), 0, SEEK_END)) - bytes)) throw PathError(ENOSPC);
  const Fd source = read_back();
  Fd copy = create_copy();
  auto offset = static_cast<off_t>(bytes);
  ssize_t copied = 0;
  do {
    copied = sendfile(copy.get(), source.get(), &offset, INT32_MAX);
  } while (copied > 0);
  if (copied < 0 || fdatasync(copy.get()) != 0) throw PathError(errno);
  opened_.folder.rename(copy_name(), opened_.name);
  opened_.file = std::move(copy);
} catch (const PathError& error) {
  opened_.folder.remove(copy_name());
  throw failure(error);
}

}  // namespace pintrace
