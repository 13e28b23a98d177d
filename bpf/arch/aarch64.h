/* What processor.h needs of aarch64. */
#pragma once

#include <asm/ptrace.h>
#include <asm/unistd.h>

#include "bpf/arch/helpers.h"

enum { EPOLL_EVENT_SIZE = 16, EPOLL_DATA_OFFSET = 8 };
/* It has only the newer forms of these calls. */
enum { CALL_OPEN = __NR_openat, CALL_POLL = __NR_ppoll, CALL_EPOLL_WAIT = __NR_epoll_pwait };

/* The start of what the kernel saves when a task enters it. */
struct entry_registers {
  struct user_pt_regs user;
  __u64 first_argument;
  __s32 call_number;
};
#define ENTRY_PC user.pc
#define ENTRY_SP user.sp
#define ENTRY_FP user.regs[29]
#define ENTRY_PARAMETER user.regs[0]
#define ENTRY_SECOND_PARAMETER user.regs[1]
#define ENTRY_CALL_ARGUMENT first_argument
#define ENTRY_THIRD_ARGUMENT user.regs[2]
#define ENTRY_FOURTH_ARGUMENT user.regs[3]
#define ENTRY_FIFTH_ARGUMENT user.regs[4]
#define ENTRY_CALL_NUMBER call_number
#define ENTRY_INTERPRETER_POSITION user.regs[22]

static __always_inline __u64 link_register_of(struct task_struct* task) {
  return ((const struct user_pt_regs*)bpf_task_pt_regs(task))->regs[30];
}

/* A saved return address may be signed in its top bits. */
static __always_inline __u64 code_address_in(__u64 word) { return word << 16 >> 16; }

static __always_inline __u64 thread_pointer(struct task_struct* task) { return task->thread.uw.tp_value; }

/* The lowest flags ask for work on the way back to user mode, which clears them. A switch sets one if the C
 * library has registered for restartable sequences. Without any, two sleeps count as two calls. */
static __always_inline bool has_left_kernel(struct task_struct* task, __u64 flags_on_arrival) {
  enum { FLAGS_OF_WORK = 0x1f };
  return !(flags_on_arrival & FLAGS_OF_WORK) || flags_on_arrival & ~task->thread_info.flags;
}
