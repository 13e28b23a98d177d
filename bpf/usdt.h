#pragma once

#include "x86_64.h"

/* libbpf takes one for each attachment, and by default has room for 256. */
#define BPF_USDT_MAX_SPEC_CNT 4096
#define BPF_USDT_MAX_IP_CNT 1 /* only for kernels older than ours */
#include <bpf/usdt.bpf.h>

const volatile __u8 never = false;

/* Since Linux 6.13, large frames go on a stack that belongs to the CPU, although a program on a user probe
 * can be preempted by another run of itself. One with a tail call, even a dead one, stays on its task's. */
static __always_inline void keep_on_task_stack(struct pt_regs* context) {
  if (never) bpf_tail_call(context, NULL, 0);
}

static __always_inline __u64 probe_argument(struct pt_regs* context, __u64 index) {
  long value = 0;
  bpf_usdt_arg(context, index, &value);
  return value;
}
