#include "runtimes/hotspot/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "runtimes/hotspot/unsigned5.hpp"

namespace pintrace::hotspot {

int Method::line_at(std::uint32_t bytecode) const {
  const auto after = lines.upper_bound(bytecode);
  return after != lines.begin() ? std::prev(after)->second : 0;
}

std::string Metadata::symbol(Address address) const {
  constexpr std::uint16_t kLongest = 1024;
  std::string text(std::min(member<std::uint16_t>(address, "Symbol::_length"), kLongest), '\0');
  const std::size_t read =
      memory_.read_some(address + tables_.field("Symbol::_body"), std::as_writable_bytes(std::span(text)));
  // The JVM's UTF-8 has no zero bytes.
  return read == text.size() && text.find('\0') == std::string::npos ? text : std::string();
}

std::string Metadata::pool_symbol(Address pool, std::uint32_t index) const {
  return index != 0 ? symbol(memory_.value<Address>(pool + tables_.size_of("ConstantPool") +
                                                    index * sizeof(Address)))
                    : "";
}

std::optional<std::string> Metadata::class_name(Address klass) const {
  std::string name = symbol(member(klass, "Klass::_name"));
  const bool is_array = name.starts_with('[') && member<std::int32_t>(klass, "Klass::_layout_helper") < 0;
  if (name.empty() || (!is_array && member(member(klass, "InstanceKlass::_constants"),
                                           "ConstantPool::_pool_holder") != klass)) {
    return std::nullopt;
  }
  std::ranges::replace(name, '/', '.');
  // A hidden class, as Class.getName has it.
  if (const std::size_t suffix = name.rfind("+0x"); suffix != std::string::npos) name[suffix] = '/';
  return name;
}

// Pairs of steps in bytecode and line: in one byte if they are small, and otherwise after an escape.
std::map<std::uint32_t, int> Metadata::line_table(Address table) const {
  constexpr std::uint8_t kEscape = 0xff;
  constexpr int kMostEntries = 65'536;
  std::map<std::uint32_t, int> lines;
  Unsigned5Reader reader(memory_, table);
  std::uint32_t bytecode = 0;
  std::uint32_t line = 0;
  std::uint8_t step = 0;
  for (int count = 0; count < kMostEntries && (step = reader.byte()) != 0; ++count) {
    bytecode += step == kEscape ? static_cast<std::uint32_t>(reader.next_signed()) : step >> 3U;
    line += step == kEscape ? static_cast<std::uint32_t>(reader.next_signed()) : step & 7U;
    lines.emplace(bytecode, static_cast<int>(line));
  }
  return lines;
}

std::optional<Method> Metadata::method(Address address) const {
  const Address constant_part = member(address, "Method::_constMethod");
  const Address pool = member(constant_part, "ConstMethod::_constants");
  Method method;
  method.holder = member(pool, "ConstantPool::_pool_holder");
  const auto holder_name = class_name(method.holder);
  const std::string name =
      pool_symbol(pool, member<std::uint16_t>(constant_part, "ConstMethod::_name_index"));
  if (!holder_name || name.empty()) return std::nullopt;
  method.name = *holder_name + "." + name;
  method.file = pool_symbol(pool, member<std::uint16_t>(pool, "ConstantPool::_source_file_name_index"));
  method.bytecodes = constant_part + tables_.size_of("ConstMethod");
  method.size = member<std::uint16_t>(constant_part, "ConstMethod::_code_size");
  const auto flags = member<std::int32_t>(constant_part, "ConstMethod::_flags._flags");
  if ((flags & tables_.constant("ConstMethodFlags::_misc_has_linenumber_table")) != 0) {
    method.lines = line_table(method.bytecodes + method.size);
  }
  return method;
}

NameTable Metadata::find_boot_classes(const std::vector<std::string_view>& names) const {
  NameTable found;
  int steps_left = 2'000'000;
  for (auto loader = memory_.value<Address>(tables_.field("ClassLoaderDataGraph::_head"));
       loader != 0 && steps_left-- > 0; loader = member(loader, "ClassLoaderData::_next")) {
    if (member(loader, "ClassLoaderData::_class_loader") != 0 ||
        member<std::uint8_t>(loader, "ClassLoaderData::_has_class_mirror_holder") != 0)
      continue;
    for (Address klass = member(loader, "ClassLoaderData::_klasses"); klass != 0 && steps_left-- > 0;
         klass = member(klass, "Klass::_next_link")) {
      std::string name = symbol(member(klass, "Klass::_name"));
      if (std::ranges::count(names, name) != 0) found.emplace(std::move(name), klass);
    }
  }
  return found;
}

std::vector<Metadata::Field> Metadata::fields_of(Address klass) const {
  // Each of these flags adds a number to a field's entry: initialized, generic, contended.
  constexpr std::uint32_t kOptionalParts = 1U | 4U | 16U;
  Unsigned5Reader reader(
      memory_, member(klass, "InstanceKlass::_fieldinfo_stream") + tables_.field("Array<u1>::_data"));
  const auto declared = static_cast<std::uint16_t>(reader.next());
  std::vector<Field> fields(declared + std::size_t{static_cast<std::uint8_t>(reader.next())});
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const std::uint32_t name_index = reader.next();
    reader.skip(1);  // the signature
    fields[index] = {index < declared ? name_index : 0, reader.next()};
    reader.skip(1);  // the access flags
    reader.skip(std::popcount(reader.next() & kOptionalParts));
  }
  return fields;
}

std::optional<std::uint32_t> Metadata::find_field(Address klass, std::string_view name) const {
  const Address pool = member(klass, "InstanceKlass::_constants");
  for (const Field& field : fields_of(klass)) {
    if (pool_symbol(pool, field.name_index) == name) return field.offset;
  }
  return std::nullopt;
}

std::uint32_t Metadata::last_field(Address klass) const {
  const std::vector<Field> fields = fields_of(klass);
  return !fields.empty() && fields.back().name_index == 0 ? fields.back().offset : 0;
}

std::uint32_t Metadata::field_offset(Address klass, std::string_view name) const {
  if (const auto offset = find_field(klass, name)) return *offset;
  throw unknown_layout(fmt::format("a class of the JDK has no field {}", name));
}

Address Metadata::loader_of(Address klass) const {
  return member(member(klass, "Klass::_class_loader_data"), "ClassLoaderData::_class_loader");
}

}  // namespace pintrace::hotspot
