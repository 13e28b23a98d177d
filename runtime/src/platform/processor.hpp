// Everything in the runtime that is specific to the processor.
#pragma once

#include <pintrace/probes.h>

#include <cstddef>

#ifdef __aarch64__
#include "platform/aarch64.hpp"
#else
#include "platform/x86_64.hpp"
#endif

// A function that the optimizer may neither inline nor reason about from outside.
#ifdef __clang__
#define GREEN_OPAQUE [[gnu::noinline]]
#else
#define GREEN_OPAQUE [[gnu::noipa]]
#endif

namespace green::detail {

static_assert(offsetof(pintrace_context, pc) == 0 && offsetof(pintrace_context, sp) == 8 &&
                  offsetof(pintrace_context, fp) == 16,
              "jump() counts on that");

// A context that calls `entry`, which must not return, on the stack that ends at `top`.
pintrace_context make_context(std::byte* top, void (*entry)()) noexcept;

}  // namespace green::detail
