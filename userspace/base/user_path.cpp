#include "base/user_path.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <charconv>
#include <climits>
#include <memory>

#include "base/caller.hpp"

namespace pintrace {
namespace {

enum class Intent : std::uint8_t { read, write };

int or_throw(long result) {
  if (result < 0) throw PathError(errno);
  return static_cast<int>(result);
}

Fd open_in(int folder, const std::string& name, int flags) {
  return Fd(or_throw(openat(folder, name.c_str(), flags | O_CLOEXEC | O_NOCTTY, S_IRUSR | S_IWUSR)));
}

struct stat status_of(const Fd& file) {
  struct stat status{};
  or_throw(fstat(file.get(), &status));
  return status;
}

template <class Action>
void with_callers_rights(Action action) {
  as_caller([&] {
    action();
    return 0;
  });
}

bool is_another_users(const struct stat& status) { return status.st_uid != 0 && status.st_uid != geteuid(); }

// A user's group is a team, and usually trusted. For root, every member is someone with fewer rights.
bool is_shared(const struct stat& folder) {
  return (folder.st_mode & (geteuid() == 0 ? S_IWOTH | S_IWGRP : S_IWOTH)) != 0;
}

// Refuses what another user may have put in the folder to redirect us, or to receive what we write. The
// kernel has similar rules, but they can be switched off, and cover only sticky folders.
void check_entry(const Fd& folder, const std::string& name, const struct stat& entry, Intent intent) {
  const struct stat around = status_of(folder);
  const bool may_mislead =
      is_shared(around) || (geteuid() == 0 && intent == Intent::write && is_another_users(around));
  const bool is_link = S_ISLNK(entry.st_mode);
  if (is_another_users(entry) && (is_link ? may_mislead : is_shared(around))) {
    throw PathError(fmt::format("{}{} belongs to user {}, in a folder that others can write to",
                                is_link ? "the link " : "", name, entry.st_uid));
  }
  if (may_mislead && !S_ISDIR(entry.st_mode) && entry.st_nlink > 1)
    throw PathError(name + " is a hard link, in a folder that others can write to");
}

// The last part of a path, which need not exist.
struct Place {
  Fd folder;
  std::string name;
  bool is_in_proc = false;  // it is a link that only the kernel can follow, such as /proc/PID/fd/1

  [[nodiscard]] Fd open(int flags) const {
    return open_in(folder.get(), name, flags | (is_in_proc ? 0 : O_NOFOLLOW));
  }
};

bool is_proc(const Fd& folder) {
  struct statfs system{};
  or_throw(fstatfs(folder.get(), &system));
  return system.f_type == PROC_SUPER_MAGIC;
}

std::string target_of(const Fd& link) {
  std::string target(PATH_MAX, '\0');
  target.resize(static_cast<std::size_t>(or_throw(readlinkat(link.get(), "", target.data(), target.size()))));
  return target;
}

// Takes one part at a time and holds it open, so that nothing can be swapped between its check and its use.
Place walk_to(std::string path, Intent intent) {
  constexpr int kMostLinks = 40;
  if (path.empty()) throw PathError(ENOENT);
  Place place{open_in(AT_FDCWD, path.starts_with('/') ? "/" : ".", O_PATH), {}};
  for (int links = 0; links <= kMostLinks;) {
    path.erase(0, path.find_first_not_of('/'));
    place.name = path.empty() ? "." : path.substr(0, path.find('/'));
    path.erase(0, place.name.size());
    const Fd entry(openat(place.folder.get(), place.name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (!entry && (errno != ENOENT || !path.empty())) throw PathError(errno);
    const bool is_link = entry && S_ISLNK(status_of(entry).st_mode);
    place.is_in_proc = is_link && is_proc(place.folder);
    if (is_link && !place.is_in_proc) {
      check_entry(place.folder, place.name, status_of(entry), intent);
      path.insert(0, target_of(entry));
      if (path.starts_with('/')) place.folder = open_in(AT_FDCWD, "/", O_PATH);
      ++links;
    } else if (path.empty()) {
      return place;
    } else {
      place.folder = place.open(O_PATH | O_DIRECTORY);
    }
  }
  throw PathError(ELOOP);
}

// For /dev/stdout or /dev/fd/63. Opening these anew would fail where sudo has made the pipe or the terminal.
Fd inherited_descriptor(const Place& place) {
  struct stat ours{};
  if (!place.is_in_proc || stat("/proc/self/fd", &ours) != 0) return {};
  const struct stat folder = status_of(place.folder);
  if (folder.st_dev != ours.st_dev || folder.st_ino != ours.st_ino) return {};
  int number = -1;
  std::from_chars(place.name.data(), place.name.data() + place.name.size(), number);
  // One with this flag cannot have been inherited. We opened it, perhaps with more rights than the caller
  // has.
  if ((or_throw(fcntl(number, F_GETFD)) & FD_CLOEXEC) != 0) throw PathError(ENOENT);
  return Fd(or_throw(fcntl(number, F_DUPFD_CLOEXEC, 0)));
}

// The first check keeps us from waiting at another user's pipe, and the second is of what was really opened.
Fd open_existing_to_write(const Place& place) {
  check_entry(place.folder, place.name, status_of(place.open(O_PATH)), Intent::write);
  Fd file = place.open(O_WRONLY);
  check_entry(place.folder, place.name, status_of(file), Intent::write);
  return file;
}

}  // namespace

PathError::PathError(int number) : Error(describe_file_error(number)), number_(number) {}

Fd open_user_file(const std::string& path, int flags) {
  Fd file;
  with_callers_rights([&] {
    const Place place = walk_to(path, Intent::read);
    file = inherited_descriptor(place);
    if (file) {
      lseek(file.get(), 0, SEEK_SET);  // as a file that is opened anew; a pipe stays where it is
    } else {
      file = place.open(O_RDONLY | flags);
    }
  });
  return file;
}

std::string read_start(const Fd& file, std::size_t most) {
  std::string bytes(most, '\0');
  std::size_t size = 0;
  while (const int got = or_throw(read(file.get(), bytes.data() + size, most - size)))
    size += static_cast<std::size_t>(got);
  bytes.resize(size);
  return bytes;
}

WritableFile open_user_file_to_write(const std::string& path) {
  WritableFile opened;
  with_callers_rights([&] {
    Place place = walk_to(path, Intent::write);
    opened.file = inherited_descriptor(place);
    if (opened.file) return;
    try {
      opened.file = place.open(O_WRONLY | O_CREAT | O_EXCL);
      opened.is_new = true;
    } catch (const PathError& error) {
      if (error.number() != EEXIST) throw;
      opened.file = open_existing_to_write(place);
    }
    opened.folder = UserFolder(std::move(place.folder));
    opened.name = place.name;
  });
  return opened;
}

UserFolder::UserFolder(const std::string& path) {
  with_callers_rights([&] {
    // Without "/" or "/." at its end, the last part is the folder's own name, whose owner can be checked.
    std::string plain = path;
    while (plain.size() > 1 && (plain.ends_with('/') || plain.ends_with("/."))) plain.pop_back();
    const Place place = walk_to(plain, Intent::write);
    if (mkdirat(place.folder.get(), place.name.c_str(), S_IRWXU) != 0 && errno != EEXIST)
      throw PathError(errno);
    folder_ = place.open(O_PATH | O_DIRECTORY);
    if (place.name != ".") check_entry(place.folder, place.name, status_of(folder_), Intent::write);
    or_throw(faccessat(folder_.get(), ".", R_OK | W_OK | X_OK, AT_EACCESS));
  });
}

std::vector<std::string> UserFolder::names() const {
  const int fd =
      or_throw(as_caller([&] { return openat(folder_.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC); }));
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(fd), closedir);
  if (!listing) {
    close(fd);
    throw PathError(ENOMEM);
  }
  for (std::vector<std::string> names;;) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr && errno != 0) throw PathError(errno);
    if (entry == nullptr) return names;
    names.emplace_back(entry->d_name);
  }
}

Fd UserFolder::open_to_read(const std::string& name) const {
  Fd file;
  with_callers_rights([&] { file = open_in(folder_.get(), name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK); });
  return file;
}

Fd UserFolder::create(const std::string& name) const {
  Fd file;
  with_callers_rights([&] { file = open_in(folder_.get(), name, O_WRONLY | O_CREAT | O_EXCL); });
  return file;
}

void UserFolder::rename(const std::string& from, const std::string& to) const {
  or_throw(as_caller([&] { return renameat(folder_.get(), from.c_str(), folder_.get(), to.c_str()); }));
}

bool UserFolder::remove(const std::string& name) const noexcept try {
  return as_caller([&] { return unlinkat(folder_.get(), name.c_str(), 0); }) == 0 || errno == ENOENT;
} catch (const std::exception&) {
  errno = EAGAIN;  // no thread could be started
  return false;
}

}  // namespace pintrace
