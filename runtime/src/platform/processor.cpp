#include "platform/processor.hpp"

// It calls the function that the frame pointer has. An undefined return address tells unwinders that this is
// the outermost frame.
#ifdef __aarch64__
#define GREEN_ENTRY_CODE ".cfi_undefined x30; hint #36; mov x0, x29; mov x29, #0; blr x0; brk #0"
#else
#define GREEN_ENTRY_CODE ".cfi_undefined rip; movq %rbp, %rax; xorl %ebp, %ebp; callq *%rax; ud2"
#endif

asm(R"(
    .pushsection .text
    .balign 4
    .globl green_thread_entry
    .hidden green_thread_entry
    .type green_thread_entry, %function
green_thread_entry:
    .cfi_startproc
)" GREEN_ENTRY_CODE R"(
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
