/* Which processes are traced, and what the tracer calls them. */
#pragma once

#include "bpf/core/settings.h"

const volatile __u8 trace_all = false;
const volatile __u64 traced_cgroup = 0; /* its id; 0 for any */
const volatile __u32 tracer_pid_namespace = 0;

/* Marks the leaders of the traced processes. The mark goes with the task, so a reused pid does not have it.
 */
struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, __u32);
} followed SEC(".maps");

static __always_inline struct upid* upid_at(__u64 pid, __u32 level) {
  return (struct upid*)(pid + bpf_core_field_offset(struct pid, numbers) +
                        (__u64)level * bpf_core_type_size(struct upid));
}

/* Returns 0 for a task outside the tracer's namespace. */
__noinline __u32 number_in_tracer_namespace(__u64 pid) {
  enum { MOST_LEVELS = 33 };
  const __u32 deepest = BPF_CORE_READ((struct pid*)pid, level);
  for (__u32 level = 0; level < MOST_LEVELS && level <= deepest; level++) {
    struct upid* upid = upid_at(pid, level);
    if (BPF_CORE_READ(upid, ns, ns.inum) == tracer_pid_namespace) return BPF_CORE_READ(upid, nr);
  }
  return 0;
}

static __always_inline __u32 tid_of(struct task_struct* task) {
  return number_in_tracer_namespace((__u64)BPF_CORE_READ(task, thread_pid));
}

static __always_inline __u32 own_tid_of(struct task_struct* task) {
  struct pid* pid = BPF_CORE_READ(task, thread_pid);
  struct upid* upid = upid_at((__u64)pid, BPF_CORE_READ(pid, level));
  return BPF_CORE_READ(upid, nr);
}

__noinline int is_in_traced_cgroup(__u64 task) {
  enum { MOST_LEVELS = 32 };
  struct cgroup* group = BPF_CORE_READ((struct task_struct*)task, cgroups, dfl_cgrp);
  for (int level = 0; group && level < MOST_LEVELS; level++) {
    if (BPF_CORE_READ(group, kn, id) == traced_cgroup) return true;
    group = BPF_CORE_READ(group, self.parent, cgroup);
  }
  return false;
}

/* Returns 0 if the task's process is not traced. */
static __always_inline __u32 traced_pid_of(struct task_struct* task) {
  struct task_struct* leader = task->group_leader;
  if (!trace_all && !bpf_task_storage_get(&followed, leader, NULL, 0)) return 0;
  if (traced_cgroup && !is_in_traced_cgroup(address_of(leader))) return 0;
  return tid_of(leader);
}

/* Turns a reading of the task's CLOCK_MONOTONIC into ours. */
static __always_inline __u64 from_task_clock(struct task_struct* task, __u64 time_ns) {
  if (!bpf_core_field_exists(struct time_namespace, offsets)) return time_ns;
  const struct time_namespace* clocks = task->nsproxy->time_ns;
  return time_ns - (__u64)clocks->offsets.monotonic.tv_sec * 1000000000 - clocks->offsets.monotonic.tv_nsec;
}

/* Threads are marked too: one that calls exec becomes the leader. */
SEC("tp_btf/sched_process_fork")
int follow_child(__u64* context) {
  struct task_struct* parent = (struct task_struct*)context[0];
  struct task_struct* child = (struct task_struct*)context[1];
  if (bpf_task_storage_get(&followed, parent, NULL, 0) &&
      !bpf_task_storage_get(&followed, child, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE)) {
    count_lost();
  }
  return 0;
}
