// elfutils allocates whatever sizes a file claims. Compressed sections, overlapping sections and holes let a
// small file claim gigabytes, so these functions check the claims first.
#pragma once

#include <gelf.h>

#include "base/fd.hpp"

namespace pintrace {

// Whether it is 64-bit little-endian ELF with fewer than 65,536 sections and segments. elf_begin() allocates
// for each of them, so this comes first.
bool has_sound_elf_header(const Fd& file);

// Whether the symbols, notes and call-frame information are in proportion to the bytes that the file stores,
// and those that the tracer reads into its own memory are small.
bool has_sound_elf_tables(const Fd& file, Elf* elf);

// Whether they are in proportion to the file once they are decompressed.
bool has_sound_debug_sections(const Fd& file, Elf* elf);

}  // namespace pintrace
