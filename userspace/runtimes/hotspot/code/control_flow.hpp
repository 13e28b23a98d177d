// The ways through a method, whatever the order in which its compiler has laid them out.
#pragma once

#include "runtimes/hotspot/code/bytecode.hpp"

namespace pintrace::hotspot {

using Code = std::span<const Instruction>;
using CodeSet = std::vector<bool>;  // has a flag for each instruction

struct CodeLoop {
  std::size_t head = 0;  // where each round begins
  CodeSet body;
};

enum class Ways { normal, with_exceptions, backwards };

// What can be reached from `starts`, which count too, without leaving `within`.
CodeSet reach(Code code, std::vector<std::size_t> starts, Ways ways, const CodeSet& within);
// The outermost first. Loops with the same head are one, since `continue` compiles to the same.
std::vector<CodeLoop> find_loops_around(Code code, std::size_t index);
// The instructions from which every way ends in a throw.
CodeSet find_doomed(Code code);

}  // namespace pintrace::hotspot
