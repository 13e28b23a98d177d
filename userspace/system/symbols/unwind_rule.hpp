// How to get from a frame to its caller. libdw parses the call-frame information, and the rule
// keeps the result for one address. libdw's own unwinder parses it again for every frame, which is eight
// times slower.
#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bpf/abi/records.h"
#include "system/process/memory.hpp"

namespace pintrace {

// Compilers describe their frames with these alone.
struct Registers : capture_registers {
  Address link = 0;  // known only in the innermost frame, and only on a processor that has such a register

  static Registers of(const capture_header& header) { return {header.registers, header.link_register}; }
};

// For the vDSO of aarch64, which has no call-frame information. Its functions may or may not push a frame
// record, and libc's that call them have theirs at their stack pointer.
std::optional<Registers> caller_by_frame_record(const Registers& frame, const Memory& stack);

class UnwindRule {
 public:
  // Returns nothing if there is no information for the address.
  static std::optional<UnwindRule> find(Dwarf_CFI* information, Address address);
  // To hand it to another process.
  [[nodiscard]] std::string to_bytes() const;
  static UnwindRule from_bytes(std::string_view bytes);

  [[nodiscard]] bool is_outermost() const { return return_address_.empty() && !returns_by_link_; }
  // The caller of such a frame was interrupted, so its pc is not a return address.
  [[nodiscard]] bool is_signal_frame() const { return signal_frame_; }

  [[nodiscard]] std::optional<Registers> caller_of(const Registers& frame, const Memory& stack) const;

 private:
  using Expression = std::vector<Dwarf_Op>;

  Expression frame_address_;
  Expression return_address_;
  Expression frame_pointer_;  // empty if the frame leaves it alone
  bool returns_by_link_ = false;
  bool signal_frame_ = false;
};

}  // namespace pintrace
