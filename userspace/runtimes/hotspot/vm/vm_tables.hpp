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

// A number whose width differs between releases. A default one reads as 0.
struct Member {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;

  [[nodiscard]] std::uint32_t read_or_zero(const Memory& memory, Address object) const;
};

class VmTables {
 public:
  // In a JVM that has only just been mapped, they may be empty or incomplete. Throws ReadError.
  VmTables(const Memory& memory, const NameTable& symbols, Address bias);

  // "Type::field": the offset of a member, or the address of a static one.
  [[nodiscard]] std::optional<std::uint64_t> find(std::string_view field) const;
  [[nodiscard]] std::optional<std::uint32_t> find_size(std::string_view type) const;
  [[nodiscard]] std::optional<std::int64_t> find_constant(std::string_view name) const;
  [[nodiscard]] std::uint32_t offset_or_zero(std::string_view name) const;

  // These throw UnknownLayout if there is no such name.
  [[nodiscard]] Address address(std::string_view name, std::string_view other_name = {}) const;
  [[nodiscard]] std::uint32_t offset(std::string_view name, std::string_view other_name = {}) const;
  [[nodiscard]] Member member(std::string_view name) const;
  [[nodiscard]] std::uint32_t size_of(std::string_view type) const;
  [[nodiscard]] std::int64_t constant(std::string_view name) const;

 private:
  NameTable fields_;
  NameTable short_fields_;  // those of 16 bits
  NameTable sizes_;
  NameTable constants_;
};

// The error for a JVM that we cannot read with confidence.
class UnknownLayout : public Error {
 public:
  using Error::Error;
};
UnknownLayout unknown_layout(std::string_view detail);

}  // namespace pintrace::hotspot
