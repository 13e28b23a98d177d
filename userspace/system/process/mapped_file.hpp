#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "system/process/elf_file.hpp"
#include "system/process/proc.hpp"

namespace pintrace {

// Opens a regular file, resolving every part of its path, symbolic links too, below `root`.
Fd open_in_root(const Fd& root, const std::string& path);

// /proc adds " (deleted)" to the path of a file that has been removed or replaced.
std::string_view without_deleted_mark(std::string_view path);

// Tells files apart, also one that was overwritten in place from what it was before.
struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t modified_ns = 0;

  auto operator<=>(const FileId&) const = default;
};

// A program or library, held open so that it can still be read after an exit, a dlclose or an upgrade.
struct MappedFile {
  FileId id;
  Fd fd;
  std::string path;  // as the process knows it
  Fd root;           // the process's root, where its debug files are; none if it had already exited
  std::vector<GElf_Phdr> segments;

  // What to add to the file's own addresses, given one of its executable mappings.
  [[nodiscard]] std::optional<Address> load_bias(const MapEntry& entry) const;
};

// Opens each mapped file once, for as long as anything uses it.
class FileRegistry {
 public:
  // Returns null unless it finds the very file that is mapped. Throws OutOfDescriptors if it cannot look.
  std::shared_ptr<const MappedFile> open(Pid pid, const MapEntry& entry);
  void forget_unused();

 private:
  // Says which capability would have helped, once for each.
  std::nullptr_t missing(Pid pid, const MapEntry& entry);

  std::map<FileId, std::weak_ptr<const MappedFile>> files_;
  std::set<std::string_view> asked_for_;
};

}  // namespace pintrace
