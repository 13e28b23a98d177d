/* What every program on a user probe needs. */
#pragma once

#include "bpf/arch/processor.h"

/* libbpf takes one for each attachment, and by default has room for 256. */
#define BPF_USDT_MAX_SPEC_CNT 4096
#define BPF_USDT_MAX_IP_CNT 1 /* only for kernels older than ours */
#include <bpf/usdt.bpf.h>

struct {
  __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(__u32));
} no_programs SEC(".maps");

/* From Linux 6.13 until a fix of late 2026, large frames go on a stack that belongs to the CPU, although a
 * program on a user probe can be preempted by another run of itself. A tail call, even to nothing, keeps them
 * on the task's. */
static __always_inline void keep_on_task_stack(struct pt_regs* context) {
  bpf_tail_call(context, &no_programs, 0);
}

static __always_inline __u64 probe_argument(struct pt_regs* context, __u64 index) {
  long value = 0;
  bpf_usdt_arg(context, index, &value);
  return value;
}
