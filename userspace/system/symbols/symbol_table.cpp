#include "system/symbols/symbol_table.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace pintrace {

SymbolTable::SymbolTable(const ElfFile& elf, const ElfFile::Section& table) {
  Elf_Data* data = elf_getdata(table.handle, nullptr);
  GElf_Sym symbol{};
  for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0)
      continue;
    const char* name = elf_strptr(elf.get(), table.header.sh_link, symbol.st_name);
    if (name != nullptr && *name != '\0')
      symbols_.push_back({symbol.st_value, symbol.st_value + symbol.st_size, name});
  }
  // Of several names for one function, the public one comes first: read, not __libc_read.
  std::ranges::sort(symbols_, [](const Symbol& left, const Symbol& right) {
    if (left.start != right.start) return left.start < right.start;
    const auto rank = [](const char* name) { return std::tuple(std::strspn(name, "_"), std::strlen(name)); };
    return rank(left.name) < rank(right.name);
  });
  const auto aliases = std::ranges::unique(symbols_, {}, &Symbol::start);
  symbols_.erase(aliases.begin(), aliases.end());
}

const char* SymbolTable::find(Address address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
  return after != symbols_.begin() && address < std::prev(after)->end ? std::prev(after)->name : nullptr;
}

}  // namespace pintrace
