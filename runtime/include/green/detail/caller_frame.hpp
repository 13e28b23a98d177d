#pragma once

namespace green::detail {

// Put this after a call that may wait. It prevents a tail call, which would remove the caller's frame from
// the stack that a trace shows.
[[gnu::always_inline]] inline void keep_caller_frame() { asm volatile(""); }

}  // namespace green::detail
