/* A pass over all tasks, run by userspace: it finds what no hook will tell us. */
#pragma once

#include "green_pins.h"
#include "hotspot_waits.h"

volatile __u32 scan_mode = SCAN_LIST;

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, 16384);
  __type(key, struct adoption_key);
  __type(value, struct adoption);
} adoptions SEC(".maps");

static __always_inline void adopt(struct task_struct* task) {
  const __u32 pid = task->tgid;
  if (bpf_task_storage_get(&jvms, task, NULL, 0))
    __sync_fetch_and_or(&jvm_pids[pid / 64 % TID_WORDS], 1ULL << (pid % 64));

  const struct adoption_key key = {traced_pid_of(task), own_tid_of(task)};
  const struct adoption* found = bpf_map_lookup_elem(&adoptions, &key);
  struct carrier* carrier = found ? watch_carrier(task, found->record, task->__state != 0) : NULL;
  if (!carrier) return;
  if (found->runtime == RUNTIME_HOTSPOT) {
    adopt_java_wait(carrier, found, task);
  } else {
    adopt_pin(carrier, found, task);
  }
}

SEC("iter/task")
int scan_tasks(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task) return 0;
  if (scan_mode == SCAN_ADOPT) {
    adopt(task);
    return 0;
  }
  struct carrier* carrier = find_carrier(task);
  if (!carrier) return 0;
  struct capture_header header = {.end_ns = bpf_ktime_get_ns(), .flags = CAPTURE_ONGOING};
  const bool closing = scan_mode == SCAN_CLOSE;
  if (scan_pin(&header, carrier, task, closing) || scan_java_wait(&header, carrier, task, closing)) {
    bpf_seq_write(context->meta->seq, &header, sizeof header);
  }
  return 0;
}
