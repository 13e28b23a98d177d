#include "system/process/mapped_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include <filesystem>

#include "system/process/descriptor_budget.hpp"
#include "system/process/privileges.hpp"

namespace pintrace {
namespace {

constexpr std::string_view kDeletedMark = " (deleted)";

// A place is a descriptor opened with O_PATH: looking at it has no effect, whatever kind of file it is.
Fd place_at(const std::string& path) { return Fd(::open(path.c_str(), O_PATH | O_CLOEXEC)); }

Fd place_in_root(const Fd& root, const std::string& path) {
  const open_how how{
      .flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  // The kernel gives up when mounts change under its walk, as they do when a container exits.
  constexpr int kMostTries = 4;
  for (int tries = 1;; ++tries) {
    const long result = syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how);
    if (result >= 0 || (errno != EXDEV && errno != EAGAIN) || tries == kMostTries)
      return Fd(static_cast<int>(result));
  }
}

std::optional<FileId> regular_file_at(const Fd& place) {
  struct stat status{};
  if (fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileId{status.st_dev, status.st_ino, status.st_size,
                status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

// O_NONBLOCK, so that a lease on the file cannot delay us.
Fd open_place(const Fd& place) { return Fd(::open(place.path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)); }

bool is_on_overlay(const Fd& place) {
  struct statfs status{};
  return fstatfs(place.get(), &status) == 0 && status.f_type == OVERLAYFS_SUPER_MAGIC;
}

// /proc shows the paths of a process in a chroot from our root, and perf from its own.
std::string path_in_root(Pid pid, const std::string& path) {
  std::error_code gone;
  const std::string root = std::filesystem::read_symlink(proc_path(pid, "root"), gone);
  return root.size() > 1 && path.starts_with(root + "/") ? path.substr(root.size()) : path;
}

// By now the process may have mapped something else there, or be gone, so every candidate is checked.
Fd find_mapped(Pid pid, const MapEntry& entry) {
  // Before Linux 6.8, a mapping on an overlay has the inode number of the file underneath.
  const auto is_it = [&](const Fd& place) {
    const auto id = regular_file_at(place);
    return id && (id->inode == entry.inode || is_on_overlay(place));
  };
  Fd place = place_at(proc_path(pid, fmt::format("map_files/{:x}-{:x}", entry.start, entry.end)));
  if (is_it(place)) return place;
  // Unlike map_files, this leads to a deleted program without any capability.
  if (std::error_code gone; std::filesystem::read_symlink(proc_path(pid, "exe"), gone) == entry.path) {
    place = place_at(proc_path(pid, "exe"));
    if (is_it(place)) return place;
  }
  place = place_in_root(place_at(proc_path(pid, "root")), path_in_root(pid, entry.path));
  if (is_it(place)) return place;
  place = place_in_root(place_at("/"), entry.path);
  const auto id = regular_file_at(place);
  return id && id->inode == entry.inode && id->device == entry.device ? std::move(place) : Fd();
}

// Empty unless it may be for want of a capability that a mapped file could not be read.
std::string_view capability_to_read(const MapEntry& entry, bool refused) {
  const bool deleted = entry.path.ends_with(kDeletedMark);
  if (deleted && !has_capability(CAP_CHECKPOINT_RESTORE)) return "CAP_CHECKPOINT_RESTORE";
  return (deleted || refused) && !has_capability(CAP_DAC_READ_SEARCH) ? "CAP_DAC_READ_SEARCH" : "";
}

}  // namespace

std::string_view without_deleted_mark(std::string_view path) {
  if (path.ends_with(kDeletedMark)) path.remove_suffix(kDeletedMark.size());
  return path;
}

Fd open_in_root(const Fd& root, const std::string& path) {
  const Fd place = place_in_root(root, path);
  return regular_file_at(place) ? open_place(place) : Fd();
}

std::optional<Address> MappedFile::load_bias(const MapEntry& entry) const {
  for (const GElf_Phdr& segment : segments) {
    const bool overlaps = entry.offset < segment.p_offset + segment.p_filesz &&
                          segment.p_offset < entry.offset + (entry.end - entry.start);
    if ((segment.p_flags & PF_X) != 0 && overlaps) {
      return entry.start - entry.offset + segment.p_offset - segment.p_vaddr;
    }
  }
  return std::nullopt;
}

std::shared_ptr<const MappedFile> FileRegistry::open(Pid pid, const MapEntry& entry) {
  const Fd place = find_mapped(pid, entry);
  const auto id = regular_file_at(place);
  if (!id && !has_free_descriptor()) throw OutOfDescriptors();
  if (!id) return missing(pid, entry);
  auto known = files_[*id].lock();
  if (known && known->root) return known;
  Fd root = place_at(proc_path(pid, "root"));
  if (known && !root) return known;

  Fd fd = open_place(place);
  if (!fd && !has_free_descriptor()) throw OutOfDescriptors();
  if (!fd) return missing(pid, entry);
  auto segments = ElfFile(fd).loaded_segments();
  auto file = std::make_shared<const MappedFile>(
      MappedFile{*id, std::move(fd), std::string(without_deleted_mark(path_in_root(pid, entry.path))),
                 std::move(root), std::move(segments)});
  files_[*id] = file;
  return file;
}

std::nullptr_t FileRegistry::missing(Pid pid, const MapEntry& entry) {
  const bool refused = faccessat(AT_FDCWD, proc_path(pid, "root" + path_in_root(pid, entry.path)).c_str(),
                                 R_OK, AT_EACCESS) != 0 &&
                       errno == EACCES;
  const std::string_view capability = capability_to_read(entry, refused);
  if (!capability.empty() && asked_for_.insert(capability).second) {
    notice(fmt::format(
        "cannot read {}, which process {} runs, without {}; grant that, or run pintrace with sudo",
        entry.path, pid, capability));
  }
  return nullptr;
}

void FileRegistry::forget_unused() {
  std::erase_if(files_, [](const auto& entry) { return entry.second.expired(); });
}

}  // namespace pintrace
