#include "runtimes/hotspot/code/control_flow.hpp"

#include <algorithm>

namespace pintrace::hotspot {
namespace {

// The resumptions of a coroutine enter a loop in its middle, which is further on in the code.
std::size_t find_head(Code code, const CodeSet& body, std::size_t otherwise) {
  for (std::size_t index = 0; index < code.size(); ++index) {
    const auto is_outside = [&](std::size_t other) { return !body[other]; };
    if (body[index] && (index == 0 || std::ranges::any_of(code[index].previous, is_outside))) return index;
  }
  return otherwise;
}

}  // namespace

CodeSet reach(Code code, std::vector<std::size_t> starts, Ways ways, const CodeSet& within) {
  CodeSet reached(code.size());
  while (!starts.empty()) {
    const std::size_t index = starts.back();
    starts.pop_back();
    if (reached[index] || !within[index]) continue;
    reached[index] = true;
    const Instruction& one = code[index];
    std::ranges::copy(ways == Ways::backwards ? one.previous : one.next, std::back_inserter(starts));
    if (ways == Ways::with_exceptions) std::ranges::copy(one.handlers, std::back_inserter(starts));
  }
  return reached;
}

// A loop is all that lies on a way from the instruction back to itself. Without its head, the next one is
// left.
std::vector<CodeLoop> find_loops_around(Code code, std::size_t index) {
  constexpr std::size_t kDeepestNesting = 16;
  std::vector<CodeLoop> loops;
  for (CodeSet within(code.size(), true); within[index] && loops.size() < kDeepestNesting;) {
    const CodeSet before = reach(code, code[index].previous, Ways::backwards, within);
    if (!before[index]) break;
    within = reach(code, {index}, Ways::with_exceptions, before);
    loops.push_back({find_head(code, within, index), within});
    within[loops.back().head] = false;
  }
  return loops;
}

CodeSet find_doomed(Code code) {
  CodeSet doomed(code.size());
  std::vector<std::size_t> open_ways(code.size());
  std::vector<std::size_t> pending;
  for (std::size_t index = 0; index < code.size(); ++index) {
    open_ways[index] = code[index].next.size();
    if (code[index].role == Instruction::Role::raises) pending.push_back(index);
  }
  while (!pending.empty()) {
    const std::size_t index = pending.back();
    pending.pop_back();
    doomed[index] = true;
    for (const std::size_t before : code[index].previous) {
      const bool is_by_exception = std::ranges::count(code[before].handlers, index) != 0;
      if (!is_by_exception && --open_ways[before] == 0) pending.push_back(before);
    }
  }
  return doomed;
}

}  // namespace pintrace::hotspot
