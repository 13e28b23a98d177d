// Reads classes and methods from the live JVM.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtimes/hotspot/vm_tables.hpp"

namespace pintrace::hotspot {

struct Method {
  Address holder = 0;
  std::string name;  // "java.util.Map.get"
  std::string file;
  Address bytecodes = 0;
  std::uint32_t size = 0;
  std::map<std::uint32_t, int> lines;  // by the first bytecode of each

  bool operator==(const Method&) const = default;
  [[nodiscard]] int line_at(std::uint32_t bytecode) const;
};

class Metadata {
 public:
  Metadata(const VmTables& tables, const Memory& memory) : tables_(tables), memory_(memory) {}

  // These return nothing unless the address holds what it should.
  [[nodiscard]] std::optional<std::string> class_name(Address klass) const;
  [[nodiscard]] std::optional<Method> method(Address address) const;

  // Of the boot loader, by name. Those that are not loaded are left out.
  [[nodiscard]] NameTable find_boot_classes(const std::vector<std::string_view>& names) const;
  // The offset of one of the class's own fields; for a static one, in the class's mirror.
  [[nodiscard]] std::optional<std::uint32_t> find_field(Address klass, std::string_view name) const;
  [[nodiscard]] std::uint32_t last_field(Address klass) const;
  // Throws if there is no such field.
  [[nodiscard]] std::uint32_t field_offset(Address klass, std::string_view name) const;
  // The handle of the class's loader; 0 for the boot loader.
  [[nodiscard]] Address loader_of(Address klass) const;

 private:
  template <class T = Address>
  [[nodiscard]] T member(Address object, std::string_view field) const {
    return memory_.value<T>(object + tables_.field(field));
  }
  struct Field {
    std::uint32_t name_index = 0;  // 0 for one that the JVM has added
    std::uint32_t offset = 0;
  };

  [[nodiscard]] std::vector<Field> fields_of(Address klass) const;
  [[nodiscard]] std::string symbol(Address address) const;
  [[nodiscard]] std::string pool_symbol(Address pool, std::uint32_t index) const;
  [[nodiscard]] std::map<std::uint32_t, int> line_table(Address table) const;

  const VmTables& tables_;
  const Memory& memory_;
};

}  // namespace pintrace::hotspot
