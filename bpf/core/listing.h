/* What the passes over one process have in common. */
#pragma once

#include "bpf/abi/tables.h"
#include "bpf/core/scope.h"

/* Otherwise a pass covers the machine, and userspace picks its process's records. */
const volatile __u8 lists_one_process = false;

/* Returns whether the task is to be listed. */
static __always_inline bool find_listed_pid(struct task_struct* task, __u32* pid) {
  if (lists_one_process) return true;
  *pid = tid_of(BPF_CORE_READ(task, group_leader));
  return *pid != 0;
}
