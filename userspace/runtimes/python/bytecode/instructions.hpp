// Decodes a function's bytecode into a form that is the same for each release.
#pragma once

#include <span>
#include <vector>

#include "runtimes/python/bytecode/opcodes.hpp"

namespace pintrace::python {

// An entry of a function's exception table. Positions count units of two bytes.
struct Handler {
  std::uint32_t start = 0, end = 0, target = 0;
  std::uint32_t depth = 0;  // of the operands that it keeps, which include those of the open `with` blocks
};

std::vector<Handler> decode_handlers(std::span<const std::uint8_t> table);
// Null if there is none.
const Handler* handler_at(std::span<const Handler> handlers, std::uint32_t position);

inline constexpr std::uint32_t kNoInstruction = UINT32_MAX;

// An `await` is part of the call that it awaits, or else a call of its own. Each load and store has one
// variable, and the roles that only differ in their encoding are folded into `load`, `store`, `iterate`,
// `test` and `jump`.
struct Instruction {
  std::uint32_t position = 0;
  OpcodeRole role = OpcodeRole::other;
  std::uint32_t argument = 0;  // of a load or a store, the variable; of an attribute, the index of its name
  // The indexes of the instructions that can come after it.
  std::uint32_t next = kNoInstruction, target = kNoInstruction, handler = kNoInstruction;
};

// Throws ReadError if it makes no sense.
std::vector<Instruction> decode_instructions(std::uint32_t minor, std::span<const std::uint8_t> bytes,
                                             std::span<const Handler> handlers);

}  // namespace pintrace::python
