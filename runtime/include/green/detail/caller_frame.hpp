#pragma once

namespace green::detail {

// Follows a call that may wait. Without it a function that ends in that call would jump to it, and the very
// frame that the reader of a trace looks for would be missing from the stack.
[[gnu::always_inline]] inline void keep_caller_frame() { asm volatile(""); }

}  // namespace green::detail
