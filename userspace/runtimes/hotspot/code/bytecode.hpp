#pragma once

#include <span>

#include "runtimes/hotspot/vm/metadata.hpp"

namespace pintrace::hotspot {

struct Instruction {
  enum class Role : std::uint8_t {
    other,
    load,   // of a local variable or a field
    store,  // the same
    element,
    cast,
    discard,
    copy,
    call,
    plumbing,  // a call that only converts or checks a value
    gives_result,
    raises
  };
  // Fields are numbered from here on, and local variables below.
  static constexpr std::uint32_t kFirstField = 0x10000;

  std::uint32_t at = 0;
  Role role = Role::other;
  int takes = 0, leaves = 0;   // words of the operand stack
  std::uint32_t variable = 0;  // of a load or a store
  MemberName callee{};
  // These three have indices of instructions.
  std::vector<std::size_t> next{};
  std::vector<std::size_t> handlers{};  // of a call or a throw
  std::vector<std::size_t> previous{};  // by either of those
  int depth = 0;                        // of the operand stack before it, which is 0 between statements
};

// Throws ReadError. A native method has none.
std::vector<Instruction> read_instructions(const Metadata& metadata, Address method);

}  // namespace pintrace::hotspot
