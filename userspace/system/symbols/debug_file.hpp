// Finds debug files that were split off a program. They are looked for in the process's own root, or, if it
// exited before we saw that, by build id in ours.
#pragma once

#include "system/process/mapped_file.hpp"

namespace pintrace {

// By build id or .gnu_debuglink. A file from another build is not returned.
Fd find_debug_file(const MappedFile& file, const ElfFile& elf);

// The file of shared entries that dwz makes. `path` and `build_id` come from .gnu_debugaltlink.
Fd find_shared_debug_file(const MappedFile& file, const char* path, std::span<const std::byte> build_id);

}  // namespace pintrace
