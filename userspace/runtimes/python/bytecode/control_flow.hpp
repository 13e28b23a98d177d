// The loops and statements of one function. The compiler moves exception handlers to the function's end, so a
// loop is a cycle of instructions, and not a range of them.
#pragma once

#include <map>

#include "runtimes/python/bytecode/instructions.hpp"

namespace pintrace::python {

// Whether each instruction is in it.
using InstructionSet = std::vector<bool>;

struct CodeLoop {
  std::uint32_t head = 0;  // where each round starts
  InstructionSet body;
  std::size_t size = 0;
};

class ControlFlow {
 public:
  enum class Paths : std::uint8_t { normal, with_exceptions };

  // Throws ReadError if it has too many loops.
  ControlFlow(std::uint32_t minor, std::vector<Instruction> code);

  [[nodiscard]] const std::vector<Instruction>& code() const { return code_; }
  // The instruction that a frame with that position is in. Throws ReadError if it cannot be there.
  [[nodiscard]] std::uint32_t index_at(std::uint32_t position) const;
  // The innermost first.
  [[nodiscard]] std::vector<const CodeLoop*> loops_around(std::uint32_t index) const;
  // The first and the last instruction of its statement, or of its part of a condition.
  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> statement_of(std::uint32_t index) const;
  // Whether every way on from there ends in a `raise`.
  [[nodiscard]] bool must_raise(std::uint32_t index) const { return !may_go_on_[index]; }

  // These two include where they start, and a `stop` that they get to, but go no further from a `stop`.
  [[nodiscard]] InstructionSet reached_from(std::vector<std::uint32_t> starts, Paths paths,
                                            const std::vector<std::uint32_t>& stops = {}) const;
  [[nodiscard]] InstructionSet leading_to(std::vector<std::uint32_t> ends, std::uint32_t stop) const;

 private:
  [[nodiscard]] bool ends_statement(std::uint32_t index) const;
  [[nodiscard]] bool starts_statement(std::uint32_t index) const;
  void join_copied_tests();
  void join_copied_test(std::uint32_t body, std::uint32_t last);
  void join_endless_heads();
  void find_loops();
  void find_ways_on();

  std::vector<Instruction> code_;
  std::map<std::uint32_t, std::uint32_t> copies_;  // from a `while` loop's first test to the one in its cycle
  std::vector<std::vector<std::uint32_t>> sources_;
  std::vector<std::uint32_t> first_jump_to_;
  std::vector<CodeLoop> loops_;  // the smallest first
  InstructionSet is_reached_, may_go_on_;
};

}  // namespace pintrace::python
