/* Loops whose turns the verifier need not walk one by one. */
#pragma once

#include "bpf/arch/helpers.h"

/* repeat(most, step, state) calls step(turn, state) until that returns nonzero, at most `most` times.
 * REPEATABLE(step) follows the definition of each step. */
#ifndef WITHOUT_LOOP_HELPER
#define repeat(most, step, state) bpf_loop(most, step, state, 0)
#define REPEATABLE(step)
#else
/* Linux 5.15 has no bpf_loop, but can pass over an array. This one is as long as the longest loop. */
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, CAPTURE_BODY_SIZE / sizeof(__u64));
  __type(key, __u32);
  __type(value, __u8);
} turns SEC(".maps");

struct repetition {
  void* state;
  __u64 most;
};

#define repeat(most, step, state) \
  bpf_for_each_map_elem(&turns, step##_in_turn, (&(struct repetition){state, most}), 0)
#define REPEATABLE(step)                                                                            \
  static long step##_in_turn(void* map, const __u32* turn, void* unused, struct repetition* loop) { \
    return *turn >= loop->most || step(*turn, loop->state);                                         \
  }
#endif
