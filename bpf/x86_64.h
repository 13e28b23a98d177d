/* Everything in the BPF programs that is specific to the processor. */
#pragma once

#include <asm/ptrace.h>
#include <asm/unistd_64.h>

#include "common.h"

enum { PAGE_SIZE = 4096 };

static __always_inline struct capture_registers registers_of(const struct pt_regs* regs) {
  return (struct capture_registers){.pc = regs->rip, .sp = regs->rsp, .fp = regs->rbp};
}

static __always_inline __u64 thread_pointer(struct task_struct* task) { return task->thread.fsbase; }

struct system_call {
  struct capture_registers registers;
  __u64 argument;
  __s32 number; /* negative if the task entered the kernel in another way */
};

/* As of when the task last entered the kernel. */
static __always_inline struct system_call system_call_of(struct task_struct* task) {
  const struct pt_regs* regs = (const struct pt_regs*)bpf_task_pt_regs(task);
  struct system_call call = {};
  bpf_probe_read_kernel(&call.registers.pc, sizeof regs->rip, &regs->rip);
  bpf_probe_read_kernel(&call.registers.sp, sizeof regs->rsp, &regs->rsp);
  bpf_probe_read_kernel(&call.registers.fp, sizeof regs->rbp, &regs->rbp);
  bpf_probe_read_kernel(&call.argument, sizeof regs->rdi, &regs->rdi);
  bpf_probe_read_kernel(&call.number, sizeof call.number, &regs->orig_rax);
  return call;
}

static __always_inline bool is_read_or_write(__s32 number) {
  return number == __NR_read || number == __NR_write || (number >= __NR_pread64 && number <= __NR_writev);
}
