/* A task's registers and system calls, on any processor. */
#pragma once

#ifdef __TARGET_ARCH_arm64
#include "bpf/arch/aarch64.h"
#else
#include "bpf/arch/x86_64.h"
#endif

static __always_inline struct capture_registers registers_of(const void* context) {
  const struct entry_registers* regs = context;
  return (struct capture_registers){.pc = regs->ENTRY_PC, .sp = regs->ENTRY_SP, .fp = regs->ENTRY_FP};
}

/* Whether the registers in which a function gets its first two parameters have these values. */
static __always_inline bool has_parameters(const void* context, __u64 first, __u64 second) {
  const struct entry_registers* regs = context;
  return regs->ENTRY_PARAMETER == first && regs->ENTRY_SECOND_PARAMETER == second;
}

/* As of when the task last entered the kernel. They are at the top of its kernel stack. */
static __always_inline const struct entry_registers* entry_of(struct task_struct* task) {
  return (const struct entry_registers*)bpf_task_pt_regs(task);
}

struct system_call {
  struct capture_registers registers;
  __u64 argument, second_argument;
  __s32 number; /* negative if the task entered the kernel in another way */
};

static __always_inline struct system_call system_call_of(struct task_struct* task) {
  const struct entry_registers* regs = entry_of(task);
  return (struct system_call){registers_of(regs), regs->ENTRY_CALL_ARGUMENT, regs->ENTRY_SECOND_PARAMETER,
                              (__s32)regs->ENTRY_CALL_NUMBER};
}

/* The first five. */
static __always_inline void copy_call_arguments(struct task_struct* task, uint64_t* arguments) {
  const struct entry_registers* regs = entry_of(task);
  arguments[0] = regs->ENTRY_CALL_ARGUMENT;
  arguments[1] = regs->ENTRY_SECOND_PARAMETER;
  arguments[2] = regs->ENTRY_THIRD_ARGUMENT;
  arguments[3] = regs->ENTRY_FOURTH_ARGUMENT;
  arguments[4] = regs->ENTRY_FIFTH_ARGUMENT;
}

/* A condition variable has two futexes in one word, which take turns. */
static __always_inline __u64 hash_of_call(const struct system_call* call) {
  return mix(mix(mix(call->number, call->registers.sp), call->registers.pc), call->argument / sizeof(__u64)) |
         1;
}

static __always_inline __s32 call_number_of(struct task_struct* task) {
  return (__s32)entry_of(task)->ENTRY_CALL_NUMBER;
}

static __always_inline bool is_in_system_call(struct task_struct* task) { return call_number_of(task) >= 0; }

/* HotSpot's interpreter has the address of its bytecode there. */
static __always_inline __u64 interpreter_position_of(struct task_struct* task) {
  return entry_of(task)->ENTRY_INTERPRETER_POSITION;
}

static __always_inline bool is_read_or_write(__s32 number) {
  return number == __NR_read || number == __NR_write || number == __NR_pread64 || number == __NR_pwrite64 ||
         number == __NR_readv || number == __NR_writev;
}

/* The address of the path that the call opens, or 0. */
static __always_inline __u64 opened_path_of(const struct system_call* call) {
  return call->number == __NR_openat ? call->second_argument : call->number == CALL_OPEN ? call->argument : 0;
}

static __always_inline bool is_kernel_address(__u64 address) { return address >> 63; }

/* An interrupt runs on a stack of its own, unless it came from user mode, where it leaves no call's number.
 */
static __always_inline bool is_in_own_call(struct task_struct* task, __u64 kernel_sp) {
  const __u64 bottom = (__u64)BPF_CORE_READ(task, stack);
  return kernel_sp - bottom < address_of(entry_of(task)) - bottom && is_in_system_call(task);
}

/* Whether the call's first argument is the descriptor that it waits on. */
__noinline int takes_descriptor(__s32 number) {
  if (number == CALL_EPOLL_WAIT) return true;
  switch (number) {
    case __NR_read:
    case __NR_write:
    case __NR_ioctl:
    case __NR_pread64:
    case __NR_pwrite64:
    case __NR_readv:
    case __NR_writev:
    case __NR_sendfile:
    case __NR_connect:
    case __NR_accept:
    case __NR_sendto:
    case __NR_recvfrom:
    case __NR_sendmsg:
    case __NR_recvmsg:
    case __NR_fcntl:
    case __NR_flock:
    case __NR_fsync:
    case __NR_fdatasync:
    case __NR_ftruncate:
    case __NR_getdents64:
    case __NR_epoll_pwait:
    case __NR_splice:
    case __NR_tee:
    case __NR_sync_file_range:
    case __NR_fallocate:
    case __NR_accept4:
    case __NR_preadv:
    case __NR_pwritev:
    case __NR_recvmmsg:
    case __NR_sendmmsg:
    case __NR_copy_file_range:
    case __NR_preadv2:
    case __NR_pwritev2:
      return true;
    default:
      return false;
  }
}

static __always_inline bool is_poll(__s32 number) { return number == CALL_POLL || number == __NR_ppoll; }

static __always_inline bool is_epoll_wait(__s32 number) {
  return number == CALL_EPOLL_WAIT || number == __NR_epoll_pwait || number == __NR_epoll_pwait2;
}

static __always_inline bool is_futex(__s32 number) { return number == __NR_futex; }

static __always_inline bool may_wait_on_descriptor(struct task_struct* task) {
  const __s32 number = call_number_of(task);
  return number != __NR_futex && (is_poll(number) || takes_descriptor(number));
}

/* For the current task. Returns the descriptor that the call waits on, or -1. Of a poll, it is the first. */
static __always_inline __s32 descriptor_of(const struct system_call* call, __u64 most_polled) {
  __s32 fd = -1;
  if (is_poll(call->number) && call->second_argument - 1 < most_polled) {
    if (bpf_probe_read_user(&fd, sizeof fd, (const void*)call->argument) != 0) return -1;
  }
  return takes_descriptor(call->number) ? (__s32)call->argument : fd;
}
