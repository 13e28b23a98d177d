#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/event.hpp"
#include "system/process/mapped_file.hpp"
#include "system/symbols/source_index.hpp"
#include "system/symbols/symbol_table.hpp"
#include "system/symbols/unwind_rule.hpp"

namespace pintrace {

// Unwinds and names the code of one file. Addresses are the file's own, and every answer is cached.
class Module {
 public:
  explicit Module(std::shared_ptr<const MappedFile> file);

  // True once no process and no waiting event has the file any more.
  [[nodiscard]] bool is_unloaded() const { return file_.use_count() == 1; }

  [[nodiscard]] BuildId build_id() const;
  // Whether a debug file could add something that is worth having.
  [[nodiscard]] bool lacks_lines() const { return !sources_ && origin_ != FrameOrigin::runtime; }
  [[nodiscard]] bool has_names() const { return sources_ || elf_.section(".symtab"); }

  const UnwindRule* rule_at(Address address);
  // Innermost first; never empty.
  const std::vector<Frame>& frames_at(Address address);

 private:
  struct DwarfRelease {
    void operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }
    void operator()(Dwarf_CFI* information) const { dwarf_cfi_end(information); }
  };
  using DwarfHandle = std::unique_ptr<Dwarf, DwarfRelease>;
  struct SideFile {
    explicit SideFile(Fd opened) : fd(std::move(opened)), elf(fd) {}
    Fd fd;
    ElfFile elf;
  };

  void load_symbols();
  void load_dwarf(const Fd& file, const ElfFile& elf);

  std::shared_ptr<const MappedFile> file_;
  std::string name_;
  FrameOrigin origin_;
  ElfFile elf_;
  std::optional<SideFile> debug_file_;
  std::optional<SideFile> shared_debug_file_;
  std::unique_ptr<Dwarf_CFI, DwarfRelease> call_frames_;
  DwarfHandle shared_dwarf_;
  DwarfHandle dwarf_;
  Dwarf_CFI* debug_frames_ = nullptr;  // belongs to `dwarf_`
  SymbolTable symbols_;
  std::optional<SourceIndex> sources_;
  std::unordered_map<Address, std::optional<UnwindRule>> rules_;
  std::unordered_map<Address, std::vector<Frame>> frames_;
};

}  // namespace pintrace
