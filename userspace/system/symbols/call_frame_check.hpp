// libdw runs call-frame instructions without limits: it makes room for any register number, up to 2 GiB, and
// copies all registers for each remembered state. These functions hand out only information that stays within
// limits far above what compilers write. Otherwise they return null, for the whole section.
#pragma once

#include <elfutils/libdw.h>

#include "system/process/elf_file.hpp"

namespace pintrace {

// From .eh_frame. `elf` is a view of `file`. The caller releases the result with dwarf_cfi_end().
Dwarf_CFI* open_checked_eh_frame(const Fd& file, const ElfFile& elf);

// From .debug_frame. The result belongs to `dwarf`.
Dwarf_CFI* checked_debug_frame(Dwarf* dwarf);

}  // namespace pintrace
