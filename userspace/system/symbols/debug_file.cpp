#include "system/symbols/debug_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>

namespace pintrace {
namespace {

using Bytes = std::span<const std::byte>;

bool has_build_id(const Fd& fd, Bytes id) { return fd && std::ranges::equal(build_id_of(ElfFile(fd)), id); }

bool has_checksum(const Fd& fd, GElf_Word expected) {
  constexpr off_t kLargestChecked = off_t{4} << 30;
  std::vector<Bytef> buffer(std::size_t{64} * 1024);
  uLong checksum = 0;
  off_t offset = 0;
  for (ssize_t size = 0;
       offset < kLargestChecked && (size = pread(fd.get(), buffer.data(), buffer.size(), offset)) > 0;
       offset += size) {
    checksum = crc32(checksum, buffer.data(), static_cast<uInt>(size));
  }
  return offset > 0 && checksum == expected;
}

Fd find_by_build_id(const MappedFile& file, Bytes id) {
  if (id.size() < 2) return {};
  const std::span digits(reinterpret_cast<const unsigned char*>(id.data()), id.size());
  // If the process's root is unknown, search ours. That is safe here: a build id can name only a debug file,
  // whereas a path from the file could name anything.
  const Fd own_root = file.root ? Fd() : Fd(open("/", O_PATH | O_CLOEXEC));
  Fd fd = open_in_root(file.root ? file.root : own_root,
                       fmt::format("/usr/lib/debug/.build-id/{:02x}/{:02x}.debug", digits.front(),
                                   fmt::join(digits.subspan(1), "")));
  return has_build_id(fd, id) ? std::move(fd) : Fd();
}

std::string folder_of(const MappedFile& file) { return file.path.substr(0, file.path.rfind('/') + 1); }

}  // namespace

Bytes build_id_of(const ElfFile& elf) {
  const void* id = nullptr;
  const ssize_t size = elf.get() != nullptr ? dwelf_elf_gnu_build_id(elf.get(), &id) : 0;
  return size > 1 ? Bytes(static_cast<const std::byte*>(id), static_cast<std::size_t>(size)) : Bytes();
}

Fd find_debug_file(const MappedFile& file, const ElfFile& elf) {
  const Bytes id = build_id_of(elf);
  if (Fd fd = find_by_build_id(file, id)) return fd;
  GElf_Word checksum = 0;
  const char* link = elf.get() != nullptr ? dwelf_elf_gnu_debuglink(elf.get(), &checksum) : nullptr;
  if (link == nullptr) return {};
  const std::string folder = folder_of(file);
  for (const std::string& place : {folder, folder + ".debug/", "/usr/lib/debug" + folder}) {
    if (place + link == file.path) continue;
    Fd fd = open_in_root(file.root, place + link);
    if (id.empty() ? has_checksum(fd, checksum) : has_build_id(fd, id)) return fd;
  }
  return {};
}

Fd find_shared_debug_file(const MappedFile& file, const char* path, Bytes build_id) {
  Fd fd = open_in_root(file.root, *path == '/' ? path : folder_of(file) + path);
  return has_build_id(fd, build_id) ? std::move(fd) : find_by_build_id(file, build_id);
}

}  // namespace pintrace
