/* The kernel's structures, cut down to the fields we read. libbpf relocates them at load time. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
  unsigned int inum;
};

struct pid_namespace {
  struct ns_common ns;
};

struct upid {
  int nr;
  struct pid_namespace* ns;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct timespec64 {
  long long tv_sec;
  long tv_nsec;
};

struct timens_offsets {
  struct timespec64 monotonic;
};

struct time_namespace {
  struct timens_offsets offsets;
};

struct nsproxy {
  struct time_namespace* time_ns;
};

struct thread_struct {
  unsigned long fsbase;
};

struct task_io_accounting {
  __u64 syscr, syscw;
};

typedef struct {
  unsigned long sig[1];
} sigset_t;

struct sigpending {
  sigset_t signal;
};

enum { TASK_INTERRUPTIBLE = 1, TASK_UNINTERRUPTIBLE = 2, SIGKILL = 9 };

struct task_struct {
  unsigned long nvcsw;
  struct sigpending pending;
  struct task_io_accounting ioac;
  struct thread_struct thread;
  unsigned int __state;
  int pid;
  int tgid;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  struct nsproxy* nsproxy;
  char comm[16];
};

struct seq_file;

struct bpf_iter_meta {
  struct seq_file* seq;
};

struct bpf_iter__task {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
};

#pragma clang attribute pop
