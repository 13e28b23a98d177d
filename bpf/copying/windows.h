/* A read of user memory costs much the same for one word as for a page. So what is looked at often is read
 * whole, into a window that belongs to the CPU.
 *
 * Only programs that cannot be preempted use them. A tick that interrupts one fills the first two with the
 * same bytes again. */
#pragma once

#include "bpf/arch/helpers.h"

enum window_use { WINDOW_ON_THREAD, WINDOW_ON_CARRIER_FRAMES, WINDOW_ON_TOP_FRAMES, WINDOW_COUNT };

struct window {
  __u64 start, size;
  __u64 words[LARGEST_REGION / sizeof(__u64) + 1];
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, WINDOW_COUNT);
  __type(key, __u32);
  __type(value, struct window);
} windows SEC(".maps");

static __always_inline struct window* window_for(__u32 use) { return bpf_map_lookup_elem(&windows, &use); }

/* Returns null if the memory cannot be read. */
static __always_inline const struct window* open_window(enum window_use use, __u64 start, __u64 size) {
  struct window* window = window_for(use);
  barrier_var(size);
  if (!window || size > LARGEST_REGION) return NULL;
  const bool is_read = bpf_probe_read_user(window->words, size, (const void*)start) == 0;
  window->start = start;
  window->size = is_read ? size : 0;
  return is_read ? window : NULL;
}

/* From the window on the runtime's record of the current thread, if that is the record. */
__noinline __u64 word_of_thread(__u64 thread, __u64 offset) {
  const struct window* window = window_for(WINDOW_ON_THREAD);
  __u64 word = 0;
  if (window && window->start == thread && offset < LARGEST_REGION && offset + sizeof word <= window->size)
    return *(const __u64*)((const __u8*)window->words + offset);
  bpf_probe_read_user(&word, sizeof word, (const void*)(thread + offset));
  return word;
}
