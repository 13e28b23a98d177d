// Reads classes and methods from the live JVM.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "runtimes/hotspot/vm/offsets.hpp"

namespace pintrace::hotspot {

struct Method {
  Address holder = 0;  // its class
  std::string name;    // "java.util.Map.get"
  std::string file;
  Address bytecodes = 0;
  std::uint32_t size = 0;
  std::map<std::uint32_t, int> lines;  // by the first bytecode of each
  std::uint64_t fingerprint = 0;
  std::uint64_t serial = 0;  // Names gives each reading its own

  bool operator==(const Method& other) const {
    return std::tie(holder, name, file, bytecodes, size, lines, fingerprint) ==
           std::tie(other.holder, other.name, other.file, other.bytecodes, other.size, other.lines,
                    other.fingerprint);
  }
  [[nodiscard]] int line_at(std::uint32_t bytecode) const;
};

// As the JVM stores it.
struct ExceptionHandler {
  std::uint16_t start = 0, end = 0, target = 0;
  std::uint16_t type = 0;  // 0 catches all
};

// A method's code as it runs, which the JVM has rewritten in places.
struct MethodCode {
  std::vector<std::uint8_t> bytes;
  std::vector<ExceptionHandler> handlers;
  Address pool = 0;
};

enum class MemberKind : std::uint8_t { method, field, dynamic_call };

// A method or a field, as code refers to it.
struct MemberName {
  std::uint16_t index = 0;  // in the constant pool
  std::string type;         // as in "java/util/Queue"; only a method has one
  std::string name;
  std::string signature;  // as in "(JLjava/lang/String;)V"
};

class Metadata {
 public:
  Metadata(const Offsets& offsets, const Memory& memory) : offsets_(offsets), memory_(memory) {}

  // These return nothing unless the address has what it should.
  [[nodiscard]] std::optional<std::string> class_name(Address klass) const;
  [[nodiscard]] std::optional<Method> method(Address address) const;
  // Tells a method from another that has taken its place. Quicker than reading it all.
  Read<std::uint64_t> fingerprint_of(Address method) const;
  // The handle of the class's loader; 0 for the boot loader. Nothing for a hidden class.
  [[nodiscard]] std::optional<Address> loader_of(Address klass) const;
  // False too if that cannot be read.
  [[nodiscard]] bool extends(Address klass, std::string_view name) const;

  // The offset of one of the class's own fields, or of one that the JVM has added to it. A static field's is
  // in the class's mirror.
  Read<std::uint32_t> find_field(Address klass, std::string_view name) const;

  // The rest throw ReadError.

  // Fills in those that are loaded.
  void find_boot_classes(const std::map<std::string_view, Address*>& wanted) const;
  // Throws UnknownLayout if there is no such field.
  [[nodiscard]] std::uint32_t field_offset(Address klass, std::string_view name) const;
  // The offsets of the class's own fields that have objects: in an instance, or else in its mirror.
  [[nodiscard]] std::vector<std::uint32_t> reference_fields(Address klass, bool are_static) const;
  // 0 if there is none.
  [[nodiscard]] Address find_method(Address klass, std::string_view name) const;
  // These two need the offsets of calls.
  [[nodiscard]] MethodCode code_of(Address method) const;
  [[nodiscard]] MemberName member_at(const MethodCode& code, MemberKind kind, std::uint16_t operand) const;

 private:
  struct Field {
    std::uint32_t name = 0, signature = 0, offset = 0, flags = 0;
    bool is_added = false;  // by the JVM
  };

  [[nodiscard]] std::vector<Field> fields_of(Address klass) const;
  [[nodiscard]] std::vector<Field> fields_in_stream(Address klass) const;
  [[nodiscard]] std::vector<Field> fields_in_array(Address klass) const;
  [[nodiscard]] std::vector<ExceptionHandler> handlers_of(Address constant_part) const;
  [[nodiscard]] std::string symbol(Address address) const;
  [[nodiscard]] std::string pool_symbol(Address pool, std::uint32_t index) const;
  [[nodiscard]] std::map<std::uint32_t, int> line_table(Address table) const;

  const Offsets& offsets_;
  const Memory& memory_;
};

}  // namespace pintrace::hotspot
