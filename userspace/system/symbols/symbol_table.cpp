#include "system/symbols/symbol_table.hpp"

#include <algorithm>
#include <tuple>

#include "system/symbols/function_name.hpp"

namespace pintrace {
namespace {

// Of several names for one function, the public one ranks first: read, not __libc_read.
auto rank_of_alias(const char* symbol) {
  const std::string_view name = bounded_name(symbol);
  return std::tuple(name.substr(0, 8).find_first_not_of('_'), name.size());
}

}  // namespace

SymbolTable::SymbolTable(const ElfFile& elf, const ElfFile::Section& table) {
  Elf_Data* data = elf_getdata(table.handle, nullptr);
  const std::span<const char> names = elf.string_table(table.header.sh_link);
  GElf_Sym symbol{};
  for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0)
      continue;
    if (symbol.st_name < names.size() && names[symbol.st_name] != '\0')
      symbols_.push_back({symbol.st_value, symbol.st_value + symbol.st_size, &names[symbol.st_name]});
  }
  std::ranges::sort(symbols_, [](const Symbol& left, const Symbol& right) {
    if (left.start != right.start) return left.start < right.start;
    return rank_of_alias(left.name) < rank_of_alias(right.name);
  });
  const auto aliases = std::ranges::unique(symbols_, {}, &Symbol::start);
  symbols_.erase(aliases.begin(), aliases.end());
}

const char* SymbolTable::find(Address address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
  return after != symbols_.begin() && address < std::prev(after)->end ? std::prev(after)->name : nullptr;
}

}  // namespace pintrace
