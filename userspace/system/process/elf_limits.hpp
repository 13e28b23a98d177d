// elfutils allocates whatever sizes a file claims. Compressed sections, overlapping sections and holes let a
// small file claim gigabytes, so these functions compare the claims with the bytes that the file stores.
#pragma once

#include <gelf.h>

#include <cstdint>

#include "base/fd.hpp"

namespace pintrace {

// Whether the file stores enough to justify reading `bytes` of it into memory.
bool is_in_proportion(const Fd& file, std::uint64_t bytes);

// Whether it is 64-bit little-endian ELF with fewer than 65,536 sections and segments. elf_begin() allocates
// for each of them, so this comes first.
bool has_sound_elf_header(const Fd& file);

// Whether the symbols, notes and call-frame information are in proportion to the file.
bool has_sound_elf_tables(const Fd& file, Elf* elf);

// The memory that the debug sections take once they are decompressed.
std::uint64_t debug_info_size(const Fd& file, Elf* elf);

}  // namespace pintrace
