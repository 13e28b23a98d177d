#pragma once

#include "x86_64.h"

/* libbpf takes one for each attachment, and by default has room for 256. */
#define BPF_USDT_MAX_SPEC_CNT 4096
#define BPF_USDT_MAX_IP_CNT 1 /* only for kernels older than ours */
#include <bpf/usdt.bpf.h>

static __always_inline __u64 probe_argument(struct pt_regs* context, __u64 index) {
  long value = 0;
  bpf_usdt_arg(context, index, &value);
  return value;
}
