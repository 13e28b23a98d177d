#include "runtimes/hotspot/vm_tables.hpp"

#include <fmt/core.h>

namespace pintrace::hotspot {
namespace {

constexpr std::string_view kPrefix = "gHotSpotVM";

std::uint64_t required(const NameTable& table, std::string_view name) {
  const auto found = table.find(name);
  if (found == table.end()) throw unknown_layout(fmt::format("it does not describe {}", name));
  return found->second;
}

}  // namespace

Error unknown_layout(std::string_view detail) {
  return Error(
      fmt::format("this JVM's layout is unknown: {}; use a product build of HotSpot 21 or 25", detail));
}

NameTable find_table_symbols(const MappedFile& file) {
  NameTable symbols;
  const ElfFile elf(file.fd);
  const auto table = elf.section(".dynsym");
  Elf_Data* data = table ? elf_getdata(table->handle, nullptr) : nullptr;
  GElf_Sym symbol{};
  for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
    const char* name = elf_strptr(elf.get(), table->header.sh_link, symbol.st_name);
    if (name != nullptr && std::string_view(name).starts_with(kPrefix))
      symbols[name + kPrefix.size()] = symbol.st_value;
  }
  return symbols;
}

VmTables::VmTables(const Memory& memory, const NameTable& symbols, Address bias) {
  const auto variable = [&](const std::string& name) {
    return memory.value<Address>(bias + required(symbols, name));
  };
  const auto text = [&](Address pointer) {
    return memory.read_text(memory.value<Address>(pointer)).value_or("");
  };
  // Each table is an array that ends with an entry without a name.
  const auto for_each = [&](const std::string& table, const std::string& name_column, auto take) {
    constexpr int kMostEntries = 8192;
    const Address stride = variable(table + "EntryArrayStride");
    const Address name_offset = variable(table + "Entry" + name_column + "Offset");
    Address entry = variable(table + "s");
    for (int count = 0; count < kMostEntries; ++count, entry += stride) {
      const std::string name = text(entry + name_offset);
      if (name.empty()) return;
      take(name, entry);
    }
  };
  const Address member = variable("StructEntryFieldNameOffset");
  const Address is_static = variable("StructEntryIsStaticOffset");
  const Address offset = variable("StructEntryOffsetOffset");
  const Address address = variable("StructEntryAddressOffset");
  for_each("Struct", "TypeName", [&](const std::string& type, Address entry) {
    const Address column = memory.value<std::int32_t>(entry + is_static) != 0 ? address : offset;
    fields_[type + "::" + text(entry + member)] = memory.value<Address>(entry + column);
  });
  const Address size = variable("TypeEntrySizeOffset");
  for_each("Type", "TypeName", [&](const std::string& type, Address entry) {
    sizes_[type] = memory.value<Address>(entry + size);
  });
  const Address value = variable("IntConstantEntryValueOffset");
  for_each("IntConstant", "Name", [&](const std::string& name, Address entry) {
    constants_[name] = memory.value<std::uint32_t>(entry + value);
  });
}

std::optional<std::uint64_t> VmTables::find(std::string_view field) const {
  const auto found = fields_.find(field);
  return found != fields_.end() ? std::optional(found->second) : std::nullopt;
}

std::uint64_t VmTables::field(std::string_view name, std::string_view other_name) const {
  return required(fields_, fields_.contains(other_name) && !fields_.contains(name) ? other_name : name);
}

std::uint64_t VmTables::size_of(std::string_view type) const { return required(sizes_, type); }

std::int32_t VmTables::constant(std::string_view name) const {
  return static_cast<std::int32_t>(required(constants_, name));
}

}  // namespace pintrace::hotspot
