#include "runtimes/hotspot/vm/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "bpf/abi/records.h"
#include "runtimes/hotspot/vm/unsigned5.hpp"

namespace pintrace::hotspot {

int Method::line_at(std::uint32_t bytecode) const {
  const auto after = lines.upper_bound(bytecode);
  return after != lines.begin() ? std::prev(after)->second : 0;
}

// Throws ReadError unless it is one.
std::string Metadata::symbol(Address address) const {
  constexpr std::uint16_t kLongest = 1024;
  std::string text(std::min(memory_.require<std::uint16_t>(address + offsets_.symbol_length), kLongest),
                   '\0');
  const std::size_t read =
      memory_.read_some(address + offsets_.symbol_text, std::as_writable_bytes(std::span(text)));
  // The JVM's UTF-8 has no zero bytes.
  if (text.empty() || read != text.size() || text.find('\0') != std::string::npos) throw ReadError();
  return text;
}

std::string Metadata::pool_symbol(Address pool, std::uint32_t index) const {
  return index != 0 ? symbol(memory_.require(pool + offsets_.pool_size + index * sizeof(Address))) : "";
}

std::optional<std::string> Metadata::class_name(Address klass) const try {
  if (klass == 0) return std::nullopt;
  std::string name = symbol(memory_.require(klass + offsets_.class_name));
  const bool is_array =
      name.starts_with('[') && memory_.require<std::int32_t>(klass + offsets_.layout_helper) < 0;
  if (!is_array &&
      memory_.require(memory_.require(klass + offsets_.class_pool) + offsets_.pool_class) != klass)
    return std::nullopt;
  std::ranges::replace(name, '/', '.');
  // A hidden class, as Class.getName has it.
  if (const std::size_t suffix = name.rfind("+0x"); suffix != std::string::npos) name[suffix] = '/';
  return name;
} catch (const ReadError&) {
  return std::nullopt;
}

// Pairs of steps in bytecode and line: in one byte if they are small, and otherwise after an escape.
std::map<std::uint32_t, int> Metadata::line_table(Address table) const {
  constexpr std::uint8_t kEscape = 0xff;
  constexpr int kMostEntries = 65'536;
  std::map<std::uint32_t, int> lines;
  Unsigned5Reader reader(memory_, table, offsets_.lowest_digit);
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

Read<std::uint64_t> Metadata::fingerprint_of(Address method) const {
  return try_read([&] {
    const Address constant_part = memory_.require(method + offsets_.constant_part);
    const Address pool = memory_.require(constant_part + offsets_.method_pool);
    // A class of the same shape takes all of the same addresses, so what they hold counts too.
    const auto name = memory_.require<std::uint16_t>(constant_part + offsets_.method_name);
    const std::uint64_t identity = mix(memory_.require(pool + offsets_.pool_class),
                                       memory_.require(pool + offsets_.pool_size + name * sizeof(Address)));
    return mix(mix(identity, constant_part),
               memory_.require<std::uint16_t>(constant_part + offsets_.code_size));
  });
}

std::optional<Method> Metadata::method(Address address) const try {
  const Address constant_part = memory_.require(address + offsets_.constant_part);
  const Address pool = memory_.require(constant_part + offsets_.method_pool);
  Method method;
  method.holder = memory_.require(pool + offsets_.pool_class);
  const auto its_class = class_name(method.holder);
  const std::string name =
      pool_symbol(pool, memory_.require<std::uint16_t>(constant_part + offsets_.method_name));
  if (!its_class || name.empty()) return std::nullopt;
  method.name = *its_class + "." + name;
  method.file = pool_symbol(pool, memory_.require<std::uint16_t>(pool + offsets_.source_file));
  method.bytecodes = constant_part + offsets_.constant_part_size;
  method.size = memory_.require<std::uint16_t>(constant_part + offsets_.code_size);
  method.fingerprint = fingerprint_of(address).require();
  if ((memory_.require<std::uint32_t>(constant_part + offsets_.method_flags) & offsets_.has_lines) != 0)
    method.lines = line_table(method.bytecodes + method.size);
  return method;
} catch (const ReadError&) {
  return std::nullopt;
}

Address Metadata::find_method(Address klass, std::string_view name) const {
  const Address methods = memory_.require(klass + offsets_.methods);
  for (std::uint32_t index = 0; index < memory_.require<std::uint16_t>(methods); ++index) {
    const Address method = memory_.require(methods + offsets_.pointer_array + index * sizeof(Address));
    const Address constant_part = memory_.require(method + offsets_.constant_part);
    if (pool_symbol(memory_.require(constant_part + offsets_.method_pool),
                    memory_.require<std::uint16_t>(constant_part + offsets_.method_name)) == name)
      return method;
  }
  return 0;
}

// The optional tables are stacked from the end of the constant part, each with its length on top.
std::vector<ExceptionHandler> Metadata::handlers_of(Address constant_part) const {
  constexpr Address kNumber = sizeof(std::uint16_t);
  constexpr std::uint16_t kMostHandlers = 4096;
  const CallOffsets& calls = offsets_.calls.value();
  const auto flags = memory_.require<std::uint32_t>(constant_part + offsets_.method_flags);
  if ((flags & calls.has_handlers) == 0) return {};
  Address top =
      constant_part + sizeof(Address) * (memory_.require<std::uint32_t>(constant_part + calls.total_words) -
                                         static_cast<Address>(std::popcount(flags & calls.has_annotations)));
  const auto pass_table = [&](Address entry_size) {
    const auto length = memory_.require<std::uint16_t>(top - kNumber);
    top -= kNumber + length * entry_size;
    return length;
  };
  if ((flags & calls.has_generic_signature) != 0) top -= kNumber;
  if ((flags & calls.has_parameters) != 0) pass_table(2 * kNumber);
  if ((flags & calls.has_throws) != 0) pass_table(kNumber);
  std::vector<ExceptionHandler> handlers(std::min(pass_table(sizeof(ExceptionHandler)), kMostHandlers));
  const auto bytes = std::as_writable_bytes(std::span(handlers));
  if (memory_.read_some(top, bytes) != bytes.size()) throw ReadError();
  return handlers;
}

MethodCode Metadata::code_of(Address method) const {
  if (!offsets_.calls) throw ReadError();
  const Address constant_part = memory_.require(method + offsets_.constant_part);
  MethodCode code;
  code.pool = memory_.require(constant_part + offsets_.method_pool);
  code.handlers = handlers_of(constant_part);
  code.bytes.resize(memory_.require<std::uint16_t>(constant_part + offsets_.code_size));
  const auto bytes = std::as_writable_bytes(std::span(code.bytes));
  if (memory_.read_some(constant_part + offsets_.constant_part_size, bytes) != bytes.size())
    throw ReadError();
  return code;
}

// A member's entry in the pool has the indices of its class and of a pair, which has those of its name and
// its signature. A class's entry has its name's in the high half.
MemberName Metadata::member_at(const MethodCode& code, MemberKind kind, std::uint16_t operand) const {
  struct Halves {
    std::uint16_t low, high;
  };
  if (!offsets_.calls) throw ReadError();
  const CallOffsets& calls = *offsets_.calls;
  const CacheOffsets& table = kind == MemberKind::method  ? calls.methods
                              : kind == MemberKind::field ? calls.fields
                                                          : calls.dynamic_calls;
  const Address cache = memory_.require(code.pool + calls.cache);
  const Address entries =
      (table.entries != 0 ? memory_.require(cache + table.entries) : cache) + table.first_entry;
  const auto slot = [&](std::uint32_t index) {
    return memory_.require<Halves>(code.pool + offsets_.pool_size + index * sizeof(Address));
  };
  const auto index =
      memory_.require<std::uint16_t>(entries + Address{operand} * table.entry_size + table.pool_index);
  const Halves member = slot(index);
  const Halves pair = slot(member.high);
  return {index, kind == MemberKind::method ? pool_symbol(code.pool, slot(member.low).high) : "",
          pool_symbol(code.pool, pair.low), pool_symbol(code.pool, pair.high)};
}

// The list has the newest first. When an agent changes a class, the JVM loads a second one of that name to
// swap parts with, so the one that objects belong to is the last.
void Metadata::find_boot_classes(const std::map<std::string_view, Address*>& wanted) const {
  constexpr int kMostClasses = 1'000'000;
  const Address object_class = memory_.require(offsets_.object_class);
  Address klass =
      memory_.require(memory_.require(object_class + offsets_.loader_data) + offsets_.loaded_classes);
  bool is_whole = false;
  for (int count = 0; klass != 0 && count < kMostClasses; ++count) {
    const auto found = wanted.find(symbol(memory_.require(klass + offsets_.class_name)));
    if (found != wanted.end()) *found->second = klass;
    is_whole |= klass == object_class;
    klass = memory_.require(klass + offsets_.next_class);
  }
  if (!is_whole) throw ReadError();
}

std::vector<Metadata::Field> Metadata::fields_in_stream(Address klass) const {
  // Each of these flags adds a number to a field's entry: initialized, generic, contended.
  constexpr std::uint32_t kOptionalParts = 1U | 4U | 16U;
  Unsigned5Reader reader(memory_, memory_.require(klass + offsets_.field_stream) + offsets_.byte_array,
                         offsets_.lowest_digit);
  const auto declared = static_cast<std::uint16_t>(reader.next());
  std::vector<Field> fields(declared + std::size_t{static_cast<std::uint8_t>(reader.next())});
  for (std::size_t index = 0; index < fields.size() && !reader.has_failed(); ++index) {
    fields[index] = {reader.next(), reader.next(), reader.next(), reader.next(), index >= declared};
    reader.skip(std::popcount(reader.next() & kOptionalParts));
  }
  if (reader.has_failed()) throw ReadError();
  return fields;
}

// The array ends with one more number for each field that has a generic signature.
std::vector<Metadata::Field> Metadata::fields_in_array(Address klass) const {
  struct Entry {
    std::uint16_t flags, name, signature, initial_value, offset_low, offset_high;
  };
  constexpr std::uint32_t kIsAdded = 0x400, kIsGeneric = 0x800, kTagBits = 2;
  constexpr std::uint32_t kSlots = sizeof(Entry) / sizeof(std::uint16_t), kMostSlots = 65'536 * (kSlots + 1);
  const Address array = memory_.require(klass + offsets_.field_array);
  std::vector<Field> fields;
  for (auto left = std::min(memory_.require<std::uint32_t>(array), kMostSlots); left >= kSlots;) {
    const auto entry = memory_.require<Entry>(array + offsets_.byte_array + fields.size() * sizeof(Entry));
    fields.push_back({entry.name, entry.signature,
                      (std::uint32_t{entry.offset_high} << 16U | entry.offset_low) >> kTagBits, entry.flags,
                      (entry.flags & kIsAdded) != 0});
    left -= std::min(left, kSlots + ((entry.flags & kIsGeneric) != 0 ? 1 : 0));
  }
  return fields;
}

std::vector<Metadata::Field> Metadata::fields_of(Address klass) const {
  return offsets_.field_stream != 0 ? fields_in_stream(klass) : fields_in_array(klass);
}

Read<std::uint32_t> Metadata::find_field(Address klass, std::string_view name) const try {
  const Address pool = memory_.require(klass + offsets_.class_pool);
  for (const Field& field : fields_of(klass)) {
    if (field.is_added && offsets_.vm_symbols == 0) break;
    // The JVM's own fields have their names in its own table.
    const std::string its_name =
        field.is_added ? symbol(memory_.require(offsets_.vm_symbols + field.name * sizeof(Address)))
                       : pool_symbol(pool, field.name);
    if (its_name == name) return field.offset;
  }
  return Absent();
} catch (const ReadError&) {
  return Failed();
}

std::vector<std::uint32_t> Metadata::reference_fields(Address klass, bool are_static) const {
  constexpr std::uint32_t kIsStatic = 8;
  const Address pool = memory_.require(klass + offsets_.class_pool);
  std::vector<std::uint32_t> offsets;
  for (const Field& field : fields_of(klass)) {
    if (!field.is_added && ((field.flags & kIsStatic) != 0) == are_static &&
        pool_symbol(pool, field.signature).find_first_of("L[") == 0)
      offsets.push_back(field.offset);
  }
  return offsets;
}

std::uint32_t Metadata::field_offset(Address klass, std::string_view name) const {
  const std::uint32_t offset = find_field(klass, name).or_if_absent(0);
  if (offset == 0) throw unknown_layout(fmt::format("a class of the JDK has no field {}", name));
  return offset;
}

std::optional<Address> Metadata::loader_of(Address klass) const {
  const Address data = memory_.read_or_zero(klass + offsets_.loader_data);
  const auto loader = memory_.read<Address>(data + offsets_.loader);
  if (!loader || memory_.read<std::uint8_t>(data + offsets_.is_hidden) != 0) return std::nullopt;
  return *loader;
}

bool Metadata::extends(Address klass, std::string_view name) const {
  constexpr int kMostSupers = 64;
  for (int depth = 0; depth < kMostSupers && klass != 0; ++depth) {
    if (class_name(klass) == name) return true;
    klass = memory_.read_or_zero(klass + offsets_.super);
  }
  return false;
}

}  // namespace pintrace::hotspot
