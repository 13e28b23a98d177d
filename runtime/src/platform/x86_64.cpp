#include "platform/x86_64.hpp"

// The outermost frame of every green thread. An undefined return address tells unwinders that it is.
asm(R"(
    .pushsection .text
    .globl green_thread_entry
    .hidden green_thread_entry
    .type green_thread_entry, @function
green_thread_entry:
    .cfi_startproc
    .cfi_undefined rip
    movq %rbp, %rax
    xorl %ebp, %ebp
    callq *%rax
    ud2
    .cfi_endproc
    .size green_thread_entry, . - green_thread_entry
    .popsection
)");

extern "C" [[gnu::visibility("hidden")]] void green_thread_entry();

namespace green::detail {

pintrace_context make_context(std::byte* top, void (*entry)()) noexcept {
  return {.pc = reinterpret_cast<std::uint64_t>(&green_thread_entry),
          .sp = reinterpret_cast<std::uint64_t>(top),
          .fp = reinterpret_cast<std::uint64_t>(entry)};
}

}  // namespace green::detail
