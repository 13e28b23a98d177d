#include "target/mapped_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

namespace pintrace {
namespace {

// A place is a descriptor opened with O_PATH: looking at it has no effect, whatever kind of file it is.
Fd place_at(const std::string& path) { return Fd(::open(path.c_str(), O_PATH | O_CLOEXEC)); }

Fd place_in_root(const Fd& root, const std::string& path) {
  const open_how how{
      .flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  return Fd(static_cast<int>(syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof how)));
}

std::optional<FileId> regular_file_at(const Fd& place) {
  struct stat status {};
  if (fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileId{status.st_dev, status.st_ino, status.st_size,
                status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

// O_NONBLOCK, so that a lease on the file cannot hold us up.
Fd open_place(const Fd& place) { return Fd(::open(place.path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)); }

bool is_on_overlay(const Fd& place) {
  struct statfs status {};
  return fstatfs(place.get(), &status) == 0 && status.f_type == OVERLAYFS_SUPER_MAGIC;
}

std::string without_deleted_mark(std::string path) {
  constexpr std::string_view kMark = " (deleted)";
  if (path.ends_with(kMark)) path.resize(path.size() - kMark.size());
  return path;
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
  place = place_in_root(place_at(proc_path(pid, "root")), entry.path);
  if (is_it(place)) return place;
  place = place_in_root(place_at("/"), entry.path);
  const auto id = regular_file_at(place);
  return id && id->inode == entry.inode && id->device == entry.device ? std::move(place) : Fd();
}

}  // namespace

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
  if (!id) return nullptr;
  if (auto known = files_[*id].lock()) return known;

  Fd fd = open_place(place);
  if (!fd && errno == EMFILE) throw system_error("open " + entry.path);
  if (!fd) return nullptr;
  auto segments = ElfFile(fd).loaded_segments();
  Fd root = place_at(proc_path(pid, "root"));
  // With the process gone, we can have found the file only in our own root.
  if (!root) root = place_at("/");
  auto file = std::make_shared<const MappedFile>(
      MappedFile{*id, std::move(fd), without_deleted_mark(entry.path), std::move(root), std::move(segments)});
  files_[*id] = file;
  return file;
}

void FileRegistry::forget_unused() {
  std::erase_if(files_, [](const auto& entry) { return entry.second.expired(); });
}

}  // namespace pintrace
