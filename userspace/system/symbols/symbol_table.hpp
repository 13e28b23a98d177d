#pragma once

#include <cstdint>
#include <vector>

#include "system/process/elf_file.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// The functions of an ELF symbol table, by address. The file must outlive it.
class SymbolTable {
 public:
  SymbolTable() = default;
  SymbolTable(const ElfFile& elf, const ElfFile::Section& table);

  // Returns null for an address that no function covers, rather than blame its neighbour.
  [[nodiscard]] const char* find(Address address) const;

 private:
  struct Symbol {
    Address start;
    Address end;
    const char* name;
  };
  std::vector<Symbol> symbols_;
};

}  // namespace pintrace
