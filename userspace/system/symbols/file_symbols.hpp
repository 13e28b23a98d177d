#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <optional>
#include <vector>

#include "system/process/mapped_file.hpp"
#include "system/symbols/source_index.hpp"
#include "system/symbols/symbol_table.hpp"
#include "system/symbols/unwind_rule.hpp"

namespace pintrace {

// Parses one file's call-frame information, symbols and DWARF. libdw spends whatever memory and time the
// file asks for, so this belongs in a LimitedProcess. Module puts it there.
class FileSymbols {
 public:
  FileSymbols(MappedFile file, bool with_lines);

  [[nodiscard]] std::span<const std::byte> build_id() const;
  [[nodiscard]] bool has_lines() const { return sources_.has_value(); }
  [[nodiscard]] bool has_names() const { return sources_ || elf_.section(".symtab"); }

  [[nodiscard]] std::optional<UnwindRule> rule_at(Address address) const;
  // Innermost first; never empty. The last may have no name.
  std::vector<SourceFrame> frames_at(Address address);

 private:
  struct DwarfRelease {
    void operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }
    void operator()(Dwarf_CFI* information) const { dwarf_cfi_end(information); }
  };
  using DwarfHandle = std::unique_ptr<Dwarf, DwarfRelease>;
  struct SideFile {
    explicit SideFile(Fd opened) : fd(std::move(opened)), elf(fd, ELF_C_READ_MMAP) {}
    Fd fd;
    ElfFile elf;
  };

  void load_symbols();
  void load_dwarf(const Fd& file, const ElfFile& elf);

  MappedFile file_;
  ElfFile elf_;
  std::optional<SideFile> debug_file_;
  std::optional<SideFile> shared_debug_file_;
  std::unique_ptr<Dwarf_CFI, DwarfRelease> call_frames_;
  DwarfHandle shared_dwarf_;
  DwarfHandle dwarf_;
  SymbolTable symbols_;
  std::optional<SourceIndex> sources_;
};

}  // namespace pintrace
