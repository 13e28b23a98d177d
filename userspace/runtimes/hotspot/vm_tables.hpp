// The tables in which HotSpot describes its own structures for debuggers. They survive strip.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "system/process/mapped_file.hpp"
#include "system/process/memory.hpp"

namespace pintrace::hotspot {

using NameTable = std::map<std::string, std::uint64_t, std::less<>>;

// The addresses in libjvm.so of the variables that lead to the tables. Empty for another kind of JVM.
NameTable find_table_symbols(const MappedFile& file);

class VmTables {
 public:
  // In a JVM that has only just been mapped, they may be empty or incomplete.
  VmTables(const Memory& memory, const NameTable& symbols, Address bias);

  // "Type::field": the offset of a member, or the address of a static one.
  [[nodiscard]] std::optional<std::uint64_t> find(std::string_view field) const;
  // The first of these names that exists. Like the next two, it throws if none does.
  [[nodiscard]] std::uint64_t field(std::string_view name, std::string_view other_name = {}) const;
  [[nodiscard]] std::uint64_t size_of(std::string_view type) const;
  [[nodiscard]] std::int32_t constant(std::string_view name) const;

  [[nodiscard]] std::uint32_t offset(std::string_view name, std::string_view other_name = {}) const {
    return static_cast<std::uint32_t>(field(name, other_name));
  }

 private:
  NameTable fields_;
  NameTable sizes_;
  NameTable constants_;
};

// The error for a JVM that we cannot read with confidence.
Error unknown_layout(std::string_view detail);

}  // namespace pintrace::hotspot
