/* Everything in the BPF programs that is specific to the processor. */
#pragma once

#include <asm/ptrace.h>

#include "common.h"

enum { PAGE_SIZE = 4096 };

static __always_inline struct capture_registers registers_of(const struct pt_regs* regs) {
  return (struct capture_registers){.pc = regs->rip, .sp = regs->rsp, .fp = regs->rbp};
}

/* As they were when the task last entered the kernel. */
static __always_inline struct capture_registers user_registers(struct task_struct* task) {
  struct pt_regs regs;
  bpf_probe_read_kernel(&regs, sizeof regs, (const void*)bpf_task_pt_regs(task));
  return registers_of(&regs);
}
