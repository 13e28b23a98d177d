/* Everything in the BPF programs that is specific to the processor. */
#pragma once

#include <asm/ptrace.h>
#include <asm/unistd_64.h>

#include "bpf/arch/helpers.h"

enum { PAGE_SIZE = 4096, EPOLL_EVENT_SIZE = 12 };

static __always_inline struct capture_registers registers_of(const struct pt_regs* regs) {
  return (struct capture_registers){.pc = regs->rip, .sp = regs->rsp, .fp = regs->rbp};
}

/* Whether the registers in which a function gets its first two parameters have these values. */
static __always_inline bool has_parameters(const struct pt_regs* regs, __u64 first, __u64 second) {
  return regs->rdi == first && regs->rsi == second;
}

static __always_inline __u64 thread_pointer(struct task_struct* task) { return task->thread.fsbase; }

struct system_call {
  struct capture_registers registers;
  __u64 argument, second_argument;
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
  bpf_probe_read_kernel(&call.second_argument, sizeof regs->rsi, &regs->rsi);
  bpf_probe_read_kernel(&call.number, sizeof call.number, &regs->orig_rax);
  return call;
}

static __always_inline __s32 call_number_of(struct task_struct* task) {
  __s32 number = 0;
  bpf_probe_read_kernel(&number, sizeof number, &((const struct pt_regs*)bpf_task_pt_regs(task))->orig_rax);
  return number;
}

static __always_inline bool is_in_system_call(struct task_struct* task) { return call_number_of(task) >= 0; }

/* HotSpot's interpreter has the address of its bytecode there. */
static __always_inline __u64 interpreter_position_of(struct task_struct* task) {
  __u64 position = 0;
  bpf_probe_read_kernel(&position, sizeof position, &((const struct pt_regs*)bpf_task_pt_regs(task))->r13);
  return position;
}

/* A switch flags the task's floating-point registers as unloaded, and only the way back to user mode clears
 * that flag. Its number differs between kernels, so any that was cleared counts. */
static __always_inline bool has_left_kernel(struct task_struct* task, __u64 flags_on_arrival) {
  return flags_on_arrival & ~task->thread_info.flags;
}

static __always_inline bool is_read_or_write(__s32 number) {
  return number == __NR_read || number == __NR_write || (number >= __NR_pread64 && number <= __NR_writev);
}

/* The address of the path that the call opens, or 0. */
static __always_inline __u64 opened_path_of(const struct system_call* call) {
  return call->number == __NR_open ? call->argument : call->number == __NR_openat ? call->second_argument : 0;
}

static __always_inline bool is_kernel_address(__u64 address) { return address >> 63; }

/* An interrupt runs on a stack of its own, unless it came from user mode, where it leaves no call's number.
 */
static __always_inline bool is_in_own_call(struct task_struct* task, __u64 kernel_sp) {
  enum { LARGEST_STACK = 16 * 1024 };
  return kernel_sp - (__u64)BPF_CORE_READ(task, stack) < LARGEST_STACK && is_in_system_call(task);
}

/* Whether the call's first argument is the descriptor that it waits on. */
__noinline int takes_descriptor(__s32 number) {
  switch (number) {
    case __NR_read:
    case __NR_write:
    case __NR_ioctl ... __NR_writev:
    case __NR_sendfile:
    case __NR_connect ... __NR_recvmsg:
    case __NR_fcntl ... __NR_fdatasync:
    case __NR_ftruncate:
    case __NR_getdents64:
    case __NR_epoll_wait:
    case __NR_epoll_pwait:
    case __NR_splice ... __NR_sync_file_range:
    case __NR_fallocate:
    case __NR_accept4:
    case __NR_preadv ... __NR_pwritev:
    case __NR_recvmmsg:
    case __NR_sendmmsg:
    case __NR_copy_file_range ... __NR_pwritev2:
      return true;
    default:
      return false;
  }
}

static __always_inline bool is_poll(__s32 number) { return number == __NR_poll || number == __NR_ppoll; }

static __always_inline bool is_epoll_wait(__s32 number) {
  return number == __NR_epoll_wait || number == __NR_epoll_pwait || number == __NR_epoll_pwait2;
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
