#include "runtimes/python/bytecode/instructions.hpp"

#include <algorithm>

#include "base/read.hpp"

namespace pintrace::python {
namespace {

class InstructionDecoder {
 public:
  InstructionDecoder(std::uint32_t minor, std::span<const std::uint8_t> bytes)
      : minor_(minor), starts_(bytes.size() / 2) {
    const auto& opcodes = opcodes_of(minor);
    std::uint32_t argument = 0;
    for (std::uint32_t at = 0; at < starts_.size();) {
      const Opcode opcode = opcodes.at(bytes[std::size_t{2} * at]);
      argument = argument << 8U | bytes[std::size_t{2} * at + 1];
      starts_[at] = true;
      at += 1U + opcode.caches;
      if (opcode.role == OpcodeRole::extension) continue;
      if (opcode.role != OpcodeRole::before_call) {
        at = decode(opcode.role, argument, at);
        start_ = at;
      }
      argument = 0;
    }
  }

  std::vector<Instruction> link(std::span<const Handler> handlers) && {
    using enum OpcodeRole;
    for (std::uint32_t index = 0; index < code_.size(); ++index) {
      Instruction& one = code_[index];
      if (one.role != jump && one.role != returns && one.role != raises && index + 1 < code_.size())
        one.next = index + 1;
      if (one.role == jump || one.role == test || one.role == iterate) one.target = index_of(one.target);
      if (const Handler* handler = handler_at(handlers, one.position))
        one.handler = index_of(handler->target);
      // The end of an `async for` is an exception only in its encoding.
      if (one.role == iterate_async) {
        one.role = iterate;
        std::swap(one.target, one.handler);
      }
    }
    if (code_.empty()) throw ReadError();
    return std::move(code_);
  }

 private:
  // Globals are numbered apart from a function's own variables.
  static constexpr std::uint32_t kFirstName = 1U << 24U;

  [[nodiscard]] std::uint32_t index_of(std::uint32_t position) const {
    const auto found = std::ranges::lower_bound(code_, position, {}, &Instruction::position);
    if (position >= starts_.size() || !starts_[position] || found == code_.end()) throw ReadError();
    return static_cast<std::uint32_t>(found - code_.begin());
  }

  void add(OpcodeRole role, std::uint32_t argument = 0, std::uint32_t target = kNoInstruction) {
    code_.push_back({.position = start_, .role = role, .argument = argument, .target = target});
  }
  [[nodiscard]] bool follows(OpcodeRole role) const { return !code_.empty() && code_.back().role == role; }

  // A `with` block begins with a call of a special method, and ends with one that has three Nones.
  [[nodiscard]] bool is_call_of_with(std::uint32_t arguments) const {
    if (follows(OpcodeRole::special_method)) return true;
    return arguments == (minor_ >= 14 ? 3 : 2) && code_.size() >= 3 &&
           std::all_of(code_.end() - 3, code_.end(), [&](const Instruction& one) {
             return one.role == OpcodeRole::constant && one.argument == code_.back().argument;
           });
  }

  void fold_await() {
    using enum OpcodeRole;
    if (!follows(constant)) throw ReadError();
    code_.pop_back();
    if (!follows(awaitable)) return;
    start_ = code_.back().position;
    code_.pop_back();
    if (!follows(call) && !follows(with)) add(call);
  }

  // Returns the position of the next instruction, which is usually `end`.
  std::uint32_t decode(OpcodeRole role, std::uint32_t argument, std::uint32_t end) {
    using enum OpcodeRole;
    switch (role) {
      case hidden:
        throw ReadError();
      case send:
        if (argument > starts_.size()) throw ReadError();
        fold_await();
        // The handler of a `throw` into it is among what is skipped, and is never reached.
        std::fill(starts_.begin() + std::min<std::ptrdiff_t>(end, std::ssize(starts_)),
                  starts_.begin() + std::min<std::ptrdiff_t>(end + argument, std::ssize(starts_)), true);
        return end + argument;
      case load_two:
      case store_two:
      case store_and_load:
        add(role == load_two ? load : store, argument >> 4U);
        add(role == store_two ? store : load, argument & 15U);
        break;
      case load_name:
      case load_global:
        add(load, kFirstName + (role == load_global ? argument >> 1U : argument));
        break;
      case store_name:
        add(store, kFirstName + argument);
        break;
      case attribute:
        add(attribute, minor_ >= 12 ? argument >> 1U : argument);
        break;
      case call:
        add(is_call_of_with(argument) ? with : call, argument);
        break;
      case test:
      case jump:
      case iterate:
        add(role, 0, end + argument);
        break;
      case test_back:
      case jump_back:
        add(role == test_back ? test : jump, 0, end - argument);
        break;
      default:
        add(role, role == other || role == nothing ? 0 : argument);
    }
    return end;
  }

  std::uint32_t minor_;
  std::vector<bool> starts_;  // whether a jump may lead to each position
  std::uint32_t start_ = 0;   // of the instruction that is being decoded, with its prefixes
  std::vector<Instruction> code_;
};

}  // namespace

// An entry is four numbers, each in pieces of six bits with the highest first.
std::vector<Handler> decode_handlers(std::span<const std::uint8_t> table) {
  constexpr std::uint32_t kMore = 64;
  std::vector<Handler> handlers;
  std::array<std::uint32_t, 4> numbers{};
  std::size_t count = 0;
  for (const std::uint32_t byte : table) {
    numbers.at(count) = numbers.at(count) << 6U | (byte & (kMore - 1));
    if ((byte & kMore) != 0 || ++count < numbers.size()) continue;
    handlers.push_back({numbers[0], numbers[0] + numbers[1], numbers[2], numbers[3] >> 1U});
    numbers = {};
    count = 0;
  }
  if (!std::ranges::is_sorted(handlers, {}, &Handler::end)) throw ReadError();
  return handlers;
}

const Handler* handler_at(std::span<const Handler> handlers, std::uint32_t position) {
  const auto found = std::ranges::upper_bound(handlers, position, {}, &Handler::end);
  return found != handlers.end() && found->start <= position ? &*found : nullptr;
}

std::vector<Instruction> decode_instructions(std::uint32_t minor, std::span<const std::uint8_t> bytes,
                                             std::span<const Handler> handlers) {
  return InstructionDecoder(minor, bytes).link(handlers);
}

}  // namespace pintrace::python
