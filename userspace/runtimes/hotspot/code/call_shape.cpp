#include "runtimes/hotspot/code/call_shape.hpp"

#include <algorithm>
#include <set>

#include "runtimes/hotspot/libraries/known_calls.hpp"

namespace pintrace::hotspot {
namespace {

// The code around one call.
class Surroundings {
 public:
  Surroundings(Code code, std::size_t call) : code_(code), call_(call) {}

  [[nodiscard]] CallShape shape() const {
    const CallShape own = own_shape();
    const auto repeat = find_repeat();
    if (!repeat || find_loops_around(code_, *repeat).size() <= find_loops_around(code_, call_).size())
      return own;
    return Surroundings(code_, *repeat).own_shape();
  }

 private:
  [[nodiscard]] CallShape own_shape() const {
    CallShape shape{.uses_result = uses_result(), .gives_back = gives_back()};
    CodeSet afterwards = find_doomed(code_);
    afterwards.flip();
    const std::vector<CodeLoop> loops = find_loops_around(code_, call_);
    if (loops.empty()) {
      shape.goes_on = has_other_call(reach(code_, code_[call_].next, Ways::normal, afterwards));
      return shape;
    }
    const CodeLoop& loop = loops.back();
    // What only an exception leads to is no part of a round.
    const CodeSet round = reach(code_, {loop.head, call_}, Ways::normal, loop.body);
    std::vector<std::size_t> exits;
    for (std::size_t index = 0; index < code_.size(); ++index) {
      if (loop.body[index]) afterwards[index] = false;
      if (round[index]) std::ranges::copy(code_[index].next, std::back_inserter(exits));
    }
    std::erase_if(exits, [&](std::size_t exit) { return !afterwards[exit] || suspends_at(exit); });
    shape.in_loop = true;
    shape.loop_can_end = !exits.empty();
    shape.loop_calls_more = has_other_call(round);
    shape.in_outer_loop = loops.size() > 1;
    shape.goes_on = has_other_call(reach(code_, exits, Ways::normal, afterwards));
    shape.uses_item = uses_item_of(loop, CodeSet(code_.size()));
    shape.uses_outer_item = shape.in_outer_loop && uses_item_of(loops.front(), loop.body);
    return shape;
  }

  using Role = Instruction::Role;
  using Variables = std::set<std::uint32_t>;

  // Bounds the work on code that no compiler would write.
  static constexpr std::size_t kMostSteps = 65'536, kLongestStatement = 256, kMostItems = 64;

  [[nodiscard]] bool has_other_call(const CodeSet& among) const {
    for (std::size_t index = 0; index < code_.size(); ++index) {
      if (among[index] && index != call_ && code_[index].role == Role::call) return true;
    }
    return false;
  }

  // Of the expression that has put the stack's words from `depth` on.
  [[nodiscard]] std::size_t start_of(std::size_t index, int depth = 0) const {
    const std::size_t farthest = index - std::min(index, kLongestStatement);
    while (index > farthest && code_[index].depth > depth) --index;
    return index;
  }

  // A coroutine leaves its function to suspend, and comes back into the loop.
  [[nodiscard]] bool suspends_at(std::size_t exit) const {
    if (mark_ + 1 >= code_.size() || exit + 1 == code_.size()) return false;
    return code_[exit].role == Role::load && code_[exit].variable == code_[mark_ + 1].variable &&
           code_[exit + 1].role == Role::gives_result;
  }

  // Kotlin passes a copy of a result to its check for null, with or without a message.
  [[nodiscard]] bool is_copy_for_check(std::size_t index) const {
    const Code next = code_.subspan(index + 1).first(std::min<std::size_t>(code_.size() - index - 1, 2));
    return code_[index].role == Role::copy && std::ranges::any_of(next, [](const Instruction& one) {
             return one.role == Role::plumbing && one.leaves == 0;
           });
  }

  // Follows the value that an instruction leaves, through casts and boxes, to the one that takes it.
  [[nodiscard]] std::size_t taker_of(std::size_t index) const {
    const int bottom = code_[index].depth - code_[index].takes;
    for (std::size_t steps = 0; steps < kLongestStatement && !code_[index].next.empty(); ++steps) {
      index = code_[index].next.front();
      const Instruction& one = code_[index];
      const bool converts = one.role == Role::cast || is_copy_for_check(index) ||
                            (one.role == Role::plumbing && is_boxing(one.callee));
      if (!converts && one.depth - one.takes <= bottom) break;
    }
    return index;
  }

  // The one that keeps a call's result.
  [[nodiscard]] std::optional<std::uint32_t> variable_for(std::size_t call) const {
    const Instruction& taker = code_[taker_of(call)];
    return code_[call].leaves > 0 && taker.role == Role::store ? std::optional(taker.variable) : std::nullopt;
  }

  // In `for (x = next(); x != null; x = next())`, the first call stands for the second.
  [[nodiscard]] std::optional<std::size_t> find_repeat() const {
    const auto variable = variable_for(call_);
    for (std::size_t index = call_ + 1; variable && index < code_.size(); ++index) {
      if (code_[index].role == Role::call && code_[index].callee.index == code_[call_].callee.index &&
          variable_for(index) == variable)
        return index;
    }
    return std::nullopt;
  }

  // A `return` inside a `try` with a `finally` keeps its value in a variable for a while.
  [[nodiscard]] bool is_only_returned(std::size_t store) const {
    const auto has_role = [&](std::size_t index, Role role) {
      return code_[index].role == role && code_[index].variable == code_[store].variable;
    };
    CodeSet alive(code_.size());
    for (std::size_t index = 0; index < code_.size(); ++index) alive[index] = !has_role(index, Role::store);
    alive = reach(code_, code_[store].next, Ways::normal, alive);
    bool is_returned = false;
    for (std::size_t index = 0; index < code_.size(); ++index) {
      if (!alive[index] || !has_role(index, Role::load)) continue;
      if (code_[taker_of(index)].role != Role::gives_result) return false;
      is_returned = true;
    }
    return is_returned;
  }

  [[nodiscard]] bool uses_result() const {
    const Instruction& call = code_[call_];
    if ((call.role != Role::call && call.role != Role::plumbing) || call.leaves == 0) return false;
    const std::size_t index = taker_of(call_);
    const Instruction& taker = code_[index];
    if (taker.role == Role::store && taker.variable < Instruction::kFirstField)
      return !is_only_returned(index);
    return taker.role != Role::discard && taker.role != Role::gives_result;
  }

  static bool loads_any(Code part, const Variables& variables) {
    return std::ranges::any_of(part, [&](const Instruction& one) {
      return one.role == Role::load && variables.contains(one.variable);
    });
  }

  void note_store(std::size_t store, bool can_fetch, Variables& items) const {
    const std::size_t start = start_of(store);
    const Code value = code_.subspan(start, store - start);
    const auto fetches = [](const Instruction& one) {
      return one.role == Role::call || one.role == Role::element;
    };
    if (!loads_any(value, items) && !(can_fetch && std::ranges::any_of(value, fetches))) {
      items.erase(code_[store].variable);
    } else if (items.size() < kMostItems) {
      items.insert(code_[store].variable);
    }
  }

  // Goes through one round, and tracks which variables may have an item. What `inner` fetches is none.
  [[nodiscard]] bool uses_item_of(const CodeLoop& loop, const CodeSet& inner) const {
    std::map<std::size_t, Variables> items_at{{loop.head, {}}};
    std::set<std::size_t> pending{loop.head};
    for (std::size_t steps = 0; steps < kMostSteps && !pending.empty(); ++steps) {
      const std::size_t index = pending.extract(pending.begin()).value();
      Variables items = items_at[index];
      if (code_[index].role == Role::store) note_store(index, !inner[index], items);
      const auto pass_on = [&](std::size_t next) {
        if (!loop.body[next] || next == loop.head) return;
        const auto [known, is_new] = items_at.try_emplace(next);
        const std::size_t before = known->second.size();
        known->second.insert(items.begin(), items.end());
        if (is_new || known->second.size() != before) pending.insert(next);
      };
      std::ranges::for_each(code_[index].next, pass_on);
      std::ranges::for_each(code_[index].handlers, pass_on);
    }
    const std::size_t start = start_of(call_);
    std::size_t end = call_ + 1;
    while (end < code_.size() && code_[end].depth > 0) ++end;
    return loads_any(code_.subspan(start, end - start), items_at[call_]);
  }

  // The variable, and the fields and getters after it, that lead to the object of a call.
  [[nodiscard]] std::vector<std::uint32_t> receiver_of(std::size_t call) const {
    const int bottom = code_[call].depth - code_[call].takes;
    std::vector<std::uint32_t> path;
    for (std::size_t index = start_of(call, bottom); index < call; ++index) {
      const Instruction& one = code_[index];
      if (one.depth - one.takes != bottom || one.leaves != 1) break;
      if (one.role == Role::load) path.push_back(one.variable);
      if (one.role == Role::call) path.push_back(Instruction::kFirstField + one.callee.index);
    }
    return path;
  }

  [[nodiscard]] bool gives_back() const {
    if (!is_of_queue_or_semaphore(code_[call_].callee) || puts_back(code_[call_].callee)) return false;
    const std::vector<std::uint32_t> receiver = receiver_of(call_);
    const CodeSet later = reach(code_, {call_}, Ways::with_exceptions, CodeSet(code_.size(), true));
    // A consumer may put something else there, such as a marker that stops the next one.
    const auto taken = variable_for(call_);
    for (std::size_t index = call_ + 1; index < code_.size() && !receiver.empty(); ++index) {
      if (!later[index] || !puts_back(code_[index].callee) || receiver_of(index) != receiver) continue;
      const std::size_t start = start_of(index);
      if (!taken || code_[index].takes == 1 || loads_any(code_.subspan(start, index - start), {*taken}))
        return true;
    }
    return false;
  }

  Code code_;
  std::size_t call_;
  // The call from which a coroutine gets its mark of suspension, or else the end of the code.
  std::size_t mark_ = static_cast<std::size_t>(
      std::ranges::find_if(code_, marks_suspension, &Instruction::callee) - code_.begin());
};

}  // namespace

CallShape find_call_shape(Code code, std::uint32_t position) {
  if (code.empty()) return {};
  const auto after = std::ranges::upper_bound(code, position, {}, &Instruction::at);
  return Surroundings(code, static_cast<std::size_t>(after - code.begin()) - 1).shape();
}

CallShape CallShapes::at(Address method, std::uint32_t position) {
  constexpr std::size_t kMostInstructions = 32'768;
  if (const auto known = shapes_.find({method, position}); known != shapes_.end()) return known->second;
  if (!methods_.contains(method)) {
    if (instructions_ > kMostInstructions) {
      methods_.clear();
      instructions_ = 0;
    }
    instructions_ += methods_.emplace(method, read_instructions(metadata_, method)).first->second.size();
  }
  const CallShape shape = find_call_shape(methods_[method], position);
  return shapes_[{method, position}] = shape;
}

}  // namespace pintrace::hotspot
