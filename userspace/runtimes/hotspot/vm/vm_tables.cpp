#include "runtimes/hotspot/vm/vm_tables.hpp"

#include <fmt/core.h>

namespace pintrace::hotspot {
namespace {

constexpr std::string_view kPrefix = "gHotSpotVM";

std::uint64_t required(const NameTable& table, std::string_view name) {
  const auto found = table.find(name);
  if (found == table.end()) throw unknown_layout(fmt::format("it does not describe {}", name));
  return found->second;
}

std::uint32_t within_bounds(std::uint64_t size, std::string_view name) {
  constexpr std::uint64_t kLargestStructure = std::uint64_t{1024} * 1024;
  if (size > kLargestStructure) throw unknown_layout(fmt::format("its {} is out of bounds", name));
  return static_cast<std::uint32_t>(size);
}

}  // namespace

UnknownLayout unknown_layout(std::string_view detail) {
  return UnknownLayout(fmt::format(
      "this JVM's layout is unknown: {}; use a product build of HotSpot 17, or 21 or later", detail));
}

std::uint32_t Member::read_or_zero(const Memory& memory, Address object) const {
  if (size == 0) return 0;
  return size == 2 ? memory.read_or_zero<std::uint16_t>(object + offset)
                   : memory.read_or_zero<std::uint32_t>(object + offset);
}

NameTable find_table_symbols(const MappedFile& file) {
  NameTable symbols;
  for (const auto& [name, address] :
       ElfFile(file.fd).exported_symbols([](std::string_view one) { return one.starts_with(kPrefix); }))
    symbols[name.substr(kPrefix.size())] = address;
  return symbols;
}

VmTables::VmTables(const Memory& memory, const NameTable& symbols, Address bias) {
  const auto variable = [&](const std::string& name) {
    return memory.require(bias + required(symbols, name));
  };
  const auto text = [&](Address pointer) {
    return memory.read_text(memory.require(pointer)).or_if_absent("");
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
  const Address member_type = variable("StructEntryTypeStringOffset");
  for_each("Struct", "TypeName", [&](const std::string& type, Address entry) {
    const Address column = memory.require<std::int32_t>(entry + is_static) != 0 ? address : offset;
    const std::string name = type + "::" + text(entry + member);
    fields_[name] = memory.require(entry + column);
    const std::string its_type = text(entry + member_type);
    if (its_type.ends_with("u2") || its_type.ends_with("int16_t")) short_fields_[name] = 2;
  });
  const Address size = variable("TypeEntrySizeOffset");
  for_each("Type", "TypeName",
           [&](const std::string& type, Address entry) { sizes_[type] = memory.require(entry + size); });
  const Address value = variable("IntConstantEntryValueOffset");
  for_each("IntConstant", "Name", [&](const std::string& name, Address entry) {
    constants_[name] = static_cast<std::uint64_t>(memory.require<std::int32_t>(entry + value));
  });
  const Address long_value = variable("LongConstantEntryValueOffset");
  for_each("LongConstant", "Name", [&](const std::string& name, Address entry) {
    constants_[name] = memory.require(entry + long_value);
  });
}

std::optional<std::uint64_t> VmTables::find(std::string_view field) const {
  const auto found = fields_.find(field);
  return found != fields_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::uint32_t> VmTables::find_size(std::string_view type) const {
  return sizes_.contains(type) ? std::optional(size_of(type)) : std::nullopt;
}

std::optional<std::int64_t> VmTables::find_constant(std::string_view name) const {
  return constants_.contains(name) ? std::optional(constant(name)) : std::nullopt;
}

std::uint32_t VmTables::offset_or_zero(std::string_view name) const { return find(name) ? offset(name) : 0; }

Address VmTables::address(std::string_view name, std::string_view other_name) const {
  return required(fields_, fields_.contains(other_name) && !fields_.contains(name) ? other_name : name);
}

std::uint32_t VmTables::offset(std::string_view name, std::string_view other_name) const {
  return within_bounds(address(name, other_name), name);
}

Member VmTables::member(std::string_view name) const {
  return {offset(name), short_fields_.contains(name) ? 2U : 4U};
}

std::uint32_t VmTables::size_of(std::string_view type) const {
  return within_bounds(required(sizes_, type), type);
}

std::int64_t VmTables::constant(std::string_view name) const {
  return static_cast<std::int64_t>(required(constants_, name));
}

}  // namespace pintrace::hotspot
