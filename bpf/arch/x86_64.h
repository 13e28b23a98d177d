/* What processor.h needs of x86-64. */
#pragma once

#include <asm/ptrace.h>
#include <asm/unistd_64.h>

#include "bpf/arch/helpers.h"

enum { EPOLL_EVENT_SIZE = 12, EPOLL_DATA_OFFSET = 4 };
enum { CALL_OPEN = __NR_open, CALL_POLL = __NR_poll, CALL_EPOLL_WAIT = __NR_epoll_wait };

/* What the kernel saves when a task enters it, and the members of that. */
#define entry_registers pt_regs
#define ENTRY_PC rip
#define ENTRY_SP rsp
#define ENTRY_FP rbp
#define ENTRY_PARAMETER rdi
#define ENTRY_SECOND_PARAMETER rsi
#define ENTRY_CALL_ARGUMENT rdi
#define ENTRY_THIRD_ARGUMENT rdx
#define ENTRY_FOURTH_ARGUMENT r10
#define ENTRY_FIFTH_ARGUMENT r8
#define ENTRY_CALL_NUMBER orig_rax
#define ENTRY_INTERPRETER_POSITION r13

static __always_inline __u64 link_register_of(struct task_struct* task) { return 0; }

static __always_inline __u64 code_address_in(__u64 word) { return word; }

static __always_inline __u64 thread_pointer(struct task_struct* task) { return task->thread.fsbase; }

/* A switch flags the task's floating-point registers as unloaded, and only the way back to user mode clears
 * that flag. Its number differs between kernels, so any that was cleared counts. */
static __always_inline bool has_left_kernel(struct task_struct* task, __u64 flags_on_arrival) {
  return flags_on_arrival & ~task->thread_info.flags;
}
