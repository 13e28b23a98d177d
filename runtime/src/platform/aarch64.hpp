// The same as x86_64.hpp, which says what each part is for.
#pragma once

#include <pintrace/probes.h>

#include <cstddef>
#include <cstdint>

namespace green::detail {

inline constexpr std::size_t kLeastGuardSize = std::size_t{64} * 1024;

inline void cpu_relax() noexcept { asm volatile("isb"); }

class FloatControl {
 public:
  bool operator==(const FloatControl&) const = default;

  static FloatControl read() noexcept {
    std::uint64_t modes = 0;
    asm volatile("mrs %0, fpcr" : "=r"(modes));
    FloatControl control;
    control.modes_ = static_cast<std::uint32_t>(modes);
    return control;
  }
  void apply() const noexcept { asm volatile("msr fpcr, %0" : : "r"(std::uint64_t{modes_})); }

 private:
  std::uint32_t modes_ = 0;
};

// "hint #36" lets an indirect branch land there on a processor that checks.
template <class Message>
[[gnu::always_inline]] inline Message* jump(pintrace_context& from, const pintrace_context& to,
                                            Message* message) noexcept {
  register pintrace_context* save asm("x0") = &from;
  register const pintrace_context* load asm("x1") = &to;
  register Message* passed asm("x2") = message;
  asm volatile(
      "adr x3, 1f\n\t"
      "mov x4, sp\n\t"
      "stp x3, x4, [%0]\n\t"
      "str x29, [%0, #16]\n\t"
      "ldp x3, x4, [%1]\n\t"
      "ldr x29, [%1, #16]\n\t"
      "mov sp, x4\n\t"
      "br x3\n"
      "1: hint #36"
      : "+r"(save), "+r"(load), "+r"(passed)
      :
      : "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17",
        "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x30", "v0", "v1", "v2",
        "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17",
        "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31",
        "memory", "cc");
  return passed;
}

}  // namespace green::detail
