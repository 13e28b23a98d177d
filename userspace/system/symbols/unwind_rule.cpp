#include "system/symbols/unwind_rule.hpp"

#include <dwarf.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "system/arch/processor.hpp"
#include "system/symbols/wire.hpp"

namespace pintrace {
namespace {

// Evaluates the few DWARF operations that compilers, linkers and libc use to describe frames.
class Evaluator {
 public:
  Evaluator(const Registers& frame, const Memory& stack) : frame_(frame), stack_(stack) {}

  std::optional<Address> find_frame_address(const std::vector<Dwarf_Op>& expression) {
    const auto address = run(expression);
    frame_address_ = address.value_or(0);
    return address;
  }

  std::optional<Address> find_saved(const std::vector<Dwarf_Op>& expression) {
    const auto result = run(expression);
    if (!result || expression.back().atom == DW_OP_stack_value) return result;
    return word_at(*result);
  }

 private:
  [[nodiscard]] std::optional<Address> word_at(Address address) const {
    const auto word = stack_.read<Address>(address);
    return word ? std::optional(*word) : std::nullopt;
  }

  std::optional<Address> run(const std::vector<Dwarf_Op>& expression) {
    depth_ = 0;
    for (const Dwarf_Op& operation : expression) {
      if (!apply(operation)) return std::nullopt;
    }
    return pop();
  }

  bool apply(const Dwarf_Op& operation) {
    const unsigned atom = operation.atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return push(atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return push(operation.number);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
      return push_register(atom - DW_OP_breg0, operation.number);
    if (atom == DW_OP_bregx) return push_register(operation.number, operation.number2);
    if (atom == DW_OP_call_frame_cfa) return push(frame_address_);
    if (atom == DW_OP_stack_value) return true;
    const auto right = pop();
    if (!right) return false;
    if (atom == DW_OP_plus_uconst) return push(*right + operation.number);
    if (atom == DW_OP_deref) return push(word_at(*right));
    const auto left = pop();
    return left && push(combine(atom, *left, *right));
  }

  static std::optional<Address> combine(unsigned atom, Address left, Address right) {
    switch (atom) {
      case DW_OP_plus:
        return left + right;
      case DW_OP_minus:
        return left - right;
      case DW_OP_and:
        return left & right;
      case DW_OP_shl:
        return left << (right % 64);
      case DW_OP_ge:
        return left >= right ? 1 : 0;
      default:
        return std::nullopt;
    }
  }

  bool push_register(Dwarf_Word number, Dwarf_Word offset) {
    return (number == processor::kStackPointer && push(frame_.sp + offset)) ||
           (number == processor::kFramePointer && push(frame_.fp + offset)) ||
           (number == processor::kProgramCounter && push(frame_.pc + offset));
  }

  bool push(std::optional<Address> value) {
    if (!value || depth_ == values_.size()) return false;
    values_.at(depth_++) = *value;
    return true;
  }

  std::optional<Address> pop() { return depth_ > 0 ? std::optional(values_.at(--depth_)) : std::nullopt; }

  const Registers& frame_;
  const Memory& stack_;
  Address frame_address_ = 0;
  std::array<Address, 8> values_{};
  std::size_t depth_ = 0;
};

std::vector<Dwarf_Op> saved_register(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(frame, number, room.data(), &operations, &count) != 0 || count == 0) return {};
  return {operations, operations + count};
}

// libdw gives no operations for an undefined register either, but then it points at the room.
bool is_left_alone(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* operations = room.data();
  std::size_t count = 0;
  return dwarf_frame_register(frame, number, room.data(), &operations, &count) == 0 && operations == nullptr;
}

}  // namespace

std::optional<Registers> caller_by_frame_record(const Registers& frame, const Memory& stack) {
  const auto record = stack.read<std::array<Address, 2>>(frame.fp);
  if (!record) return std::nullopt;
  const Address outer_fp = record->front(), saved = processor::code_address_in(record->back());
  const Address link = processor::code_address_in(frame.link);
  return link != 0 && link != saved ? Registers{{link, frame.fp, frame.fp}}
                                    : Registers{{saved, outer_fp, outer_fp}};
}

std::optional<UnwindRule> UnwindRule::find(Dwarf_CFI* information, Address address) {
  Dwarf_Frame* found = nullptr;
  if (information == nullptr || dwarf_cfi_addrframe(information, address, &found) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> frame(found, &std::free);
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(found, &operations, &count) != 0 || count == 0) return std::nullopt;
  UnwindRule rule;
  rule.frame_address_.assign(operations, operations + count);
  const int return_address = dwarf_frame_info(found, nullptr, nullptr, &rule.signal_frame_);
  rule.return_address_ = saved_register(found, return_address);
  rule.returns_by_link_ =
      return_address != processor::kProgramCounter && is_left_alone(found, return_address);
  rule.frame_pointer_ = saved_register(found, processor::kFramePointer);
  return rule;
}

std::string UnwindRule::to_bytes() const {
  std::string bytes;
  for (const Expression* one : {&frame_address_, &return_address_, &frame_pointer_})
    wire::put_list(bytes, *one);
  wire::put(bytes, returns_by_link_);
  wire::put(bytes, signal_frame_);
  return bytes;
}

UnwindRule UnwindRule::from_bytes(std::string_view bytes) {
  UnwindRule rule;
  for (Expression* one : {&rule.frame_address_, &rule.return_address_, &rule.frame_pointer_})
    *one = wire::take_list<Expression>(bytes);
  rule.returns_by_link_ = wire::take<bool>(bytes);
  rule.signal_frame_ = wire::take<bool>(bytes);
  return rule;
}

std::optional<Registers> UnwindRule::caller_of(const Registers& frame, const Memory& stack) const {
  Evaluator evaluator(frame, stack);
  const auto sp = evaluator.find_frame_address(frame_address_);
  if (!sp || (returns_by_link_ && frame.link == 0)) return std::nullopt;
  const auto pc = returns_by_link_ ? frame.link : evaluator.find_saved(return_address_);
  if (!pc) return std::nullopt;
  // In an epilogue, the slot of a frame pointer that is already restored lies below what we copied.
  const auto fp = frame_pointer_.empty() ? std::nullopt : evaluator.find_saved(frame_pointer_);
  return Registers{{processor::code_address_in(*pc), *sp, fp.value_or(frame.fp)}};
}

}  // namespace pintrace
