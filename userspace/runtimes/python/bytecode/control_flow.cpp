#include "runtimes/python/bytecode/control_flow.hpp"

#include <algorithm>

#include "base/read.hpp"

namespace pintrace::python {
namespace {

// Each loop costs a walk over the function.
constexpr std::size_t kMostLoops = 128;

template <class Neighbours>
InstructionSet flood(std::size_t size, std::vector<std::uint32_t> pending,
                     const std::vector<std::uint32_t>& stops, Neighbours neighbours_of) {
  InstructionSet found(size);
  while (!pending.empty()) {
    const std::uint32_t index = pending.back();
    pending.pop_back();
    if (index == kNoInstruction || found[index]) continue;
    found[index] = true;
    if (std::ranges::count(stops, index) != 0) continue;
    for (const std::uint32_t neighbour : neighbours_of(index)) pending.push_back(neighbour);
  }
  return found;
}

}  // namespace

ControlFlow::ControlFlow(std::uint32_t minor, std::vector<Instruction> code)
    : code_(std::move(code)), sources_(code_.size()), first_jump_to_(code_.size(), kNoInstruction) {
  for (auto index = static_cast<std::uint32_t>(code_.size()); index-- > 0;) {
    const std::uint32_t target = code_[index].target;
    if (target != kNoInstruction && target > index) first_jump_to_[target] = index;
  }
  if (minor < 14) {
    join_copied_tests();
    join_endless_heads();
  }
  find_loops();
  find_ways_on();
}

InstructionSet ControlFlow::reached_from(std::vector<std::uint32_t> starts, Paths paths,
                                         const std::vector<std::uint32_t>& stops) const {
  return flood(code_.size(), std::move(starts), stops, [&](std::uint32_t index) {
    const Instruction& one = code_[index];
    return std::array{one.next, one.target, paths == Paths::normal ? kNoInstruction : one.handler};
  });
}

InstructionSet ControlFlow::leading_to(std::vector<std::uint32_t> ends, std::uint32_t stop) const {
  return flood(code_.size(), std::move(ends), {stop},
               [&](std::uint32_t index) { return std::span(sources_[index]); });
}

bool ControlFlow::ends_statement(std::uint32_t index) const {
  using enum OpcodeRole;
  const OpcodeRole role = code_[index].role;
  if (role != store) {
    return role == discard || role == OpcodeRole::ends_statement || role == test || role == jump ||
           role == returns || role == raises;
  }
  // Not in `(a := f())`, nor before the last variable of `a, b = f()`.
  const OpcodeRole after = index + 1 < code_.size() ? code_[index + 1].role : other;
  return (index == 0 || code_[index - 1].role != copy) && after != store && after != unpack;
}

bool ControlFlow::starts_statement(std::uint32_t index) const {
  constexpr std::uint32_t kMostSkipped = 8;
  for (std::uint32_t skipped = 0; index > 0 && code_[index - 1].role == OpcodeRole::nothing; --index) {
    if (++skipped == kMostSkipped) return true;
  }
  return index == 0 || ends_statement(index - 1);
}

std::pair<std::uint32_t, std::uint32_t> ControlFlow::statement_of(std::uint32_t index) const {
  constexpr std::uint32_t kLongest = 256;
  std::uint32_t first = index, last = index;
  // A jump into the middle of a statement comes from that statement, as in `f(a, b or c)`.
  for (std::uint32_t known = index; index - first < kLongest && (first > known || !starts_statement(first));)
    known = std::min(known, first_jump_to_[first--]);
  while (last - index < kLongest && last + 1 < code_.size() && !ends_statement(last)) ++last;
  return {first, last};
}

// Up to 3.13, a `while` loop has its test twice: before the first round, and after each.
void ControlFlow::join_copied_tests() {
  std::map<std::uint32_t, std::uint32_t> last_jump_to;
  for (std::uint32_t index = 1; index < code_.size(); ++index) {
    const Instruction& one = code_[index];
    const bool follows_test = one.role == OpcodeRole::test || code_[index - 1].role == OpcodeRole::test ||
                              code_[index - 1].role == OpcodeRole::jump;
    if (one.target <= index && follows_test) last_jump_to[one.target] = index;
  }
  if (last_jump_to.size() > kMostLoops) throw ReadError();
  for (const auto& [body, last] : last_jump_to) join_copied_test(body, last);
}

// Makes the second copy the loop's head, so that the first round and a `continue` start there too.
void ControlFlow::join_copied_test(std::uint32_t body, std::uint32_t last) {
  const auto before = [&](std::uint32_t index) {
    do --index;
    while (index != kNoInstruction && code_[index].role == OpcodeRole::jump);
    return index;
  };
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
  std::size_t whole = 0;
  for (std::uint32_t first = before(body), second = before(last + 1);
       first != kNoInstruction && second != kNoInstruction && second >= body;
       first = before(first), second = before(second)) {
    const bool is_test = code_[first].role == OpcodeRole::test;
    if (code_[first].role != code_[second].role || code_[first].argument != code_[second].argument ||
        (!is_test && (pairs.empty() || ends_statement(first))))
      break;
    pairs.emplace_back(first, second);
    if (!is_test && code_[first].role != OpcodeRole::nothing && starts_statement(first) &&
        starts_statement(second))
      whole = pairs.size();
  }
  if (whole == 0) return;
  pairs.resize(whole);
  copies_.insert(pairs.begin(), pairs.end());
  const auto [top, head] = pairs.back();
  // An outer `while True` can have the same top.
  const InstructionSet after_loop = reached_from({head}, Paths::with_exceptions, {body, top});
  for (std::uint32_t index = body; index < code_.size(); ++index) {
    if (code_[index].target == top && !after_loop[index]) code_[index].target = head;
  }
  code_[top].next = head;
  code_[top].target = code_[top].handler = kNoInstruction;
}

// Up to 3.13, `while True` starts with a no-op. A `continue` jumps to that, and the loop's end just past it.
void ControlFlow::join_endless_heads() {
  const InstructionSet is_usual = reached_from({0}, Paths::normal);
  std::map<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> jumps_to;
  for (std::uint32_t index = 0; index < code_.size(); ++index) {
    if (code_[index].target <= index) jumps_to[code_[index].target].push_back(index);
  }
  const auto last_usual = [&](const std::vector<std::uint32_t>& jumps) {
    std::uint32_t last = 0;
    for (const std::uint32_t jump : jumps) last = is_usual[jump] ? jump : last;
    return last;
  };
  for (auto& [top, jumps] : jumps_to) {
    const auto inner = jumps_to.find(top + 1);
    if (code_[top].role != OpcodeRole::nothing || inner == jumps_to.end() || inner->second.empty()) continue;
    // A jump from beyond the loop's end belongs to an outer loop.
    const std::uint32_t end = last_usual(inner->second);
    if (end != 0 && last_usual(jumps) > end) continue;
    for (const std::uint32_t jump : std::exchange(jumps, {})) code_[jump].target = top + 1;
  }
}

// A loop's head is where a depth-first walk comes back to an instruction that it has not yet left.
void ControlFlow::find_loops() {
  std::map<std::uint32_t, std::vector<std::uint32_t>> ends_by_head;
  InstructionSet is_open(code_.size());
  is_reached_.assign(code_.size(), false);
  is_reached_[0] = is_open[0] = true;
  std::vector<std::pair<std::uint32_t, std::size_t>> path{{0, 0}};
  while (!path.empty()) {
    const std::uint32_t index = path.back().first;
    const std::array ways{code_[index].next, code_[index].target, code_[index].handler};
    if (path.back().second == ways.size()) {
      is_open[index] = false;
      path.pop_back();
      continue;
    }
    const std::uint32_t to = ways.at(path.back().second++);
    if (to == kNoInstruction) continue;
    sources_[to].push_back(index);
    if (is_open[to]) ends_by_head[to].push_back(index);
    if (is_reached_[to]) continue;
    is_reached_[to] = is_open[to] = true;
    path.emplace_back(to, 0);
  }
  if (ends_by_head.size() > kMostLoops) throw ReadError();
  for (auto& [head, ends] : ends_by_head) {
    InstructionSet body = leading_to(std::move(ends), head);
    const auto size = static_cast<std::size_t>(std::count(body.begin(), body.end(), true));
    loops_.push_back({head, std::move(body), size});
  }
  std::ranges::sort(loops_, {}, &CodeLoop::size);
}

void ControlFlow::find_ways_on() {
  std::vector<std::uint32_t> ends;
  for (std::uint32_t index = 0; index < code_.size(); ++index) {
    if (code_[index].role == OpcodeRole::returns) ends.push_back(index);
  }
  for (const CodeLoop& loop : loops_) ends.push_back(loop.head);
  may_go_on_ = flood(code_.size(), std::move(ends), {}, [&](std::uint32_t index) {
    std::vector<std::uint32_t> sources = sources_[index];
    std::erase_if(sources, [&](std::uint32_t from) { return code_[from].handler == index; });
    return sources;
  });
}

std::uint32_t ControlFlow::index_at(std::uint32_t position) const {
  const auto after = std::ranges::upper_bound(code_, position, {}, &Instruction::position);
  if (after == code_.begin()) throw ReadError();
  auto index = static_cast<std::uint32_t>(after - code_.begin() - 1);
  if (const auto copy = copies_.find(index); copy != copies_.end()) index = copy->second;
  if (!is_reached_[index]) throw ReadError();
  return index;
}

std::vector<const CodeLoop*> ControlFlow::loops_around(std::uint32_t index) const {
  std::vector<const CodeLoop*> around;
  for (const CodeLoop& loop : loops_) {
    if (loop.body[index]) around.push_back(&loop);
  }
  return around;
}

}  // namespace pintrace::python
