#include "runtimes/python/bytecode/call_shape.hpp"

#include <algorithm>
#include <set>

namespace pintrace::python {
namespace {

using Paths = ControlFlow::Paths;
using VariableSet = std::set<std::uint32_t>;

class CallSite {
 public:
  CallSite(const ControlFlow& flow, std::uint32_t position)
      : flow_(flow), code_(flow.code()), call_(flow.index_at(position)), loops_(flow.loops_around(call_)) {}

  [[nodiscard]] CallShape shape() const {
    CallShape shape{.in_loop = !loops_.empty(), .in_outer_loop = loops_.size() > 1};
    shape.goes_on = goes_on();
    shape.uses_result = uses_result();
    if (loops_.empty()) return shape;
    shape.loop_can_end = can_end(*loops_.front());
    shape.loop_calls_more = has_other_call(loops_.front()->body);
    shape.uses_item = uses_any(items_of(0));
    for (std::size_t level = 1; level < loops_.size() && !shape.uses_outer_item; ++level)
      shape.uses_outer_item = uses_any(items_of(level));
    return shape;
  }

  // In `item = take()`, `while item: ...; item = take()`, the first call stands for the second.
  [[nodiscard]] std::optional<std::uint32_t> find_repeat() const {
    const auto statement_at = [&](std::uint32_t index) {
      const auto [first, last] = flow_.statement_of(index);
      return std::span(code_).subspan(first, last - first + 1);
    };
    const auto is_like = [](const Instruction& one, const Instruction& other) {
      const bool is_named =
          one.role == OpcodeRole::load || one.role == OpcodeRole::store || one.role == OpcodeRole::attribute;
      return one.role == other.role && (!is_named || one.argument == other.argument);
    };
    const auto own = statement_at(call_);
    if (code_[call_].role != OpcodeRole::call || own.back().role != OpcodeRole::store) return std::nullopt;
    const std::uint32_t into = call_ - flow_.statement_of(call_).first;
    for (std::uint32_t index = call_ + 1; index < code_.size(); ++index) {
      if (code_[index].role == OpcodeRole::call && index - flow_.statement_of(index).first == into &&
          std::ranges::equal(own, statement_at(index), is_like) &&
          flow_.loops_around(index).size() > loops_.size())
        return code_[index].position;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool gives_back(const IsMethod& takes, const IsMethod& gives) const {
    std::uint32_t taking = call_;
    const std::uint32_t first = flow_.statement_of(call_).first;
    while (taking > first && !(code_[taking].role == OpcodeRole::attribute && takes(code_[taking].argument)))
      --taking;
    if (taking == first) return false;
    const InstructionSet later = flow_.reached_from({code_[call_].next}, Paths::with_exceptions, heads());
    const bool is_kept = uses_result();
    for (std::uint32_t index = 0; index + 1 < code_.size(); ++index) {
      // A worker that passes on a None to end the others has not borrowed it.
      if (later[index] && code_[index].role == OpcodeRole::attribute && have_one_receiver(taking, index) &&
          !(is_kept && code_[index + 1].role == OpcodeRole::constant) && gives(code_[index].argument))
        return true;
    }
    return false;
  }

 private:
  [[nodiscard]] std::vector<std::uint32_t> heads() const {
    std::vector<std::uint32_t> heads(loops_.size());
    std::ranges::transform(loops_, heads.begin(), &CodeLoop::head);
    return heads;
  }

  // What only builds an exception is no further work.
  [[nodiscard]] bool has_other_call(const InstructionSet& among) const {
    for (std::uint32_t index = 0; index < code_.size(); ++index) {
      if (among[index] && index != call_ && code_[index].role == OpcodeRole::call && !flow_.must_raise(index))
        return true;
    }
    return false;
  }

  // Where those of its instructions that are `among` leave it for, other than to raise.
  [[nodiscard]] std::vector<std::uint32_t> exits_of(const CodeLoop& loop, const InstructionSet& among) const {
    std::vector<std::uint32_t> exits;
    for (std::uint32_t index = 0; index < code_.size(); ++index) {
      if (!among[index] || !loop.body[index]) continue;
      if (code_[index].role == OpcodeRole::returns) exits.push_back(index);
      for (const std::uint32_t to : {code_[index].next, code_[index].target}) {
        if (to != kNoInstruction && !loop.body[to] && !flow_.must_raise(to)) exits.push_back(to);
      }
    }
    return exits;
  }

  [[nodiscard]] bool can_end(const CodeLoop& loop) const {
    return !exits_of(loop, flow_.reached_from({loop.head}, Paths::normal)).empty();
  }

  // An outer loop's next round is not after this loop, but what follows the outer loop is.
  [[nodiscard]] bool goes_on() const {
    std::vector<std::uint32_t> starts;
    if (loops_.empty()) starts = {code_[call_].next};
    for (const CodeLoop* loop : loops_) {
      const std::vector<std::uint32_t> exits = exits_of(*loop, loop->body);
      if (exits.empty()) break;
      starts.insert(starts.end(), exits.begin(), exits.end());
    }
    const std::vector<std::uint32_t> stops = heads();
    return has_other_call(flow_.reached_from(std::move(starts), Paths::normal, stops));
  }

  [[nodiscard]] bool uses_result() const {
    using enum OpcodeRole;
    constexpr int kMostSkipped = 16;
    const Instruction& own = code_[call_];
    if (own.role == iterate || own.role == test) return true;
    if (own.role == ends_statement || own.role == discard || own.role == store) return false;
    std::uint32_t index = own.next;
    for (int skipped = 0; index != kNoInstruction && skipped < kMostSkipped; ++skipped) {
      const Instruction& user = code_[index];
      // Only a `return` takes a value out of a `try` or a `with` block.
      if (user.role != nothing && user.role != jump)
        return user.role != discard && user.role != returns &&
               (own.role == with || user.handler == own.handler);
      index = user.role == jump ? user.target : user.next;
    }
    return false;
  }

  [[nodiscard]] bool uses_any(const VariableSet& variables) const {
    const auto [first, last] = flow_.statement_of(call_);
    return std::ranges::any_of(std::span(code_).subspan(first, last - first + 1),
                               [&](const Instruction& one) {
                                 return one.role == OpcodeRole::load && variables.contains(one.argument);
                               });
  }

  // The variables that one of the loops has set in this round: from a call, an iterator or another of them.
  [[nodiscard]] VariableSet items_of(std::size_t level) const {
    using enum OpcodeRole;
    const CodeLoop& loop = *loops_[level];
    const InstructionSet earlier =
        flow_.leading_to({level == 0 ? call_ : loops_[level - 1]->head}, loop.head);
    VariableSet items;
    for (std::uint32_t index = 0; index < code_.size(); ++index) {
      if (code_[index].role != store || !earlier[index] || (level > 0 && loops_[level - 1]->body[index]))
        continue;
      const auto [first, last] = flow_.statement_of(index);
      const auto statement = std::span(code_).subspan(first, last - first + 1);
      const bool is_item = std::ranges::any_of(statement, [&](const Instruction& one) {
        return one.role == call || one.role == iterate || one.role == with ||
               (one.role == load && items.contains(one.argument));
      });
      for (const Instruction& one : statement.subspan(index - first)) {
        if (is_item && one.role == store) items.insert(one.argument);
      }
      index = last;
    }
    return items;
  }

  // As `self.slots.get` and `self.slots.put` have.
  [[nodiscard]] bool have_one_receiver(std::uint32_t left, std::uint32_t right) const {
    constexpr std::uint32_t kLongest = 8;
    for (std::uint32_t back = 1; back <= std::min({left, right, kLongest}); ++back) {
      const Instruction& one = code_[left - back];
      if (one.role != code_[right - back].role || one.argument != code_[right - back].argument) break;
      if (one.role != OpcodeRole::attribute) return one.role == OpcodeRole::load;
    }
    return false;
  }

  const ControlFlow& flow_;
  const std::vector<Instruction>& code_;
  std::uint32_t call_;
  std::vector<const CodeLoop*> loops_;
};

}  // namespace

CallShape shape_of_call(const ControlFlow& flow, std::uint32_t position) {
  return CallSite(flow, CallSite(flow, position).find_repeat().value_or(position)).shape();
}

bool gives_back(const ControlFlow& flow, std::uint32_t position, const IsMethod& takes,
                const IsMethod& gives) {
  return CallSite(flow, position).gives_back(takes, gives);
}

}  // namespace pintrace::python
