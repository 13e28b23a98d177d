// What each opcode of CPython does, as far as the shape of a call depends on it.
#pragma once

#include <array>
#include <cstdint>

namespace pintrace::python {

enum class OpcodeRole : std::uint8_t {
  other,
  hidden,  // a debugger, a coverage tool or the JIT keeps the real opcode elsewhere
  nothing,
  extension,  // has the high bits of the next argument
  before_call,
  constant,
  load,
  load_two,
  load_name,
  load_global,
  attribute,
  special_method,
  store,
  store_two,
  store_and_load,
  store_name,
  unpack,
  copy,
  discard,
  ends_statement,
  call,
  with,  // enters or leaves such a block
  awaitable,
  send,
  iterate,
  iterate_async,
  test_back,
  test,
  jump,
  jump_back,
  returns,
  raises
};

struct Opcode {
  OpcodeRole role = OpcodeRole::other;
  std::uint8_t caches = 0;  // the units of code after it that are no instructions
};

// `minor` is as in 3.12. A specialized or instrumented opcode counts as its general form.
const std::array<Opcode, 256>& opcodes_of(std::uint32_t minor);

}  // namespace pintrace::python
