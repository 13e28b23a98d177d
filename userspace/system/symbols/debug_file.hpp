// Finds debug files that were split off a program, in the traced process's own root. If the process exited
// before we could open its root, they are found only by build id, in ours.
#pragma once

#include "system/process/mapped_file.hpp"

namespace pintrace {

// Empty if it has none.
std::span<const std::byte> build_id_of(const ElfFile& elf);

// By build id or .gnu_debuglink. A file from another build is not returned.
Fd find_debug_file(const MappedFile& file, const ElfFile& elf);

// The file of shared entries that dwz makes. `path` and `build_id` come from .gnu_debugaltlink.
Fd find_shared_debug_file(const MappedFile& file, const char* path, std::span<const std::byte> build_id);

}  // namespace pintrace
