#pragma once

#include <pintrace/probes.h>

#include <cstddef>
#include <cstdint>

namespace green::detail {

// The compiler's stack probes count on a guard of this size.
inline constexpr std::size_t kLeastGuardSize = 4096;

inline void cpu_relax() noexcept { __builtin_ia32_pause(); }

// The rounding and exception modes, which the ABI has a callee preserve.
class FloatControl {
 public:
  bool operator==(const FloatControl&) const = default;

  static FloatControl read() noexcept {
    constexpr std::uint32_t kSseModeBits = 0xffc0;
    std::uint32_t sse = 0;
    std::uint16_t x87 = 0;
    asm volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse), "=m"(x87));
    FloatControl control;
    control.modes_ = std::uint32_t{x87} << 16U | (sse & kSseModeBits);
    return control;
  }
  void apply() const noexcept {
    const std::uint32_t sse = modes_ & 0xffffU;
    const auto x87 = static_cast<std::uint16_t>(modes_ >> 16U);
    asm volatile("ldmxcsr %0\n\tfldcw %1" : : "m"(sse), "m"(x87));
  }

 private:
  // Both control registers share one word, since a wide load after two narrow stores is slow. The initial
  // value is the one that a program starts with.
  std::uint32_t modes_ = 0x037f'1f80;
};

// Saves the running context into the thread's public record, and resumes another, whose own call of jump()
// then returns `message`. The compiler saves the live registers, and calls stay paired with their returns.
// Use it only in a GREEN_OPAQUE function, so that no value is kept in a wide vector register.
template <class Message>
[[gnu::always_inline]] inline Message* jump(pintrace_context& from, const pintrace_context& to,
                                            Message* message) noexcept {
  pintrace_context* save = &from;
  const pintrace_context* load = &to;
  asm volatile(
      "leaq 1f(%%rip), %%rax\n\t"
      "movq %%rax, 0(%0)\n\t"
      "movq %%rsp, 8(%0)\n\t"
      "movq %%rbp, 16(%0)\n\t"
      "movq 8(%1), %%rsp\n\t"
      "movq 16(%1), %%rbp\n\t"
      "jmpq *0(%1)\n"
      "1:"
      : "+D"(save), "+S"(load), "+d"(message)
      :
      : "rax", "rbx", "rcx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1", "xmm2",
        "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",
        "xmm15", "memory", "cc");
  return message;
}

}  // namespace green::detail
