/* Contended monitor enters and monitor waits that a runtime announces, pinned or not. */
#pragma once

#include "bpf/core/pins.h"

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, 1); /* set when these events are asked for */
  __type(key, struct wait_key);
  __type(value, struct open_wait);
} open_waits SEC(".maps");

/* Each attachment's cookie is the kind of event. */
SEC("usdt")
int on_wait_start(struct pt_regs* context) {
  keep_on_task_stack(context);
  struct task_struct* task = bpf_get_current_task_btf();
  const struct wait_key key = {probe_argument(context, 1), traced_pid_of(task)};
  if (draining || !key.pid) return 0;
  const struct open_wait wait = {.start_ns = bpf_ktime_get_ns(),
                                 .thread = probe_argument(context, 0),
                                 .thread_id = probe_argument(context, 2),
                                 .monitor = probe_argument(context, 3),
                                 .tid = tid_of(task),
                                 .kind = bpf_usdt_cookie(context)};
  if (bpf_map_update_elem(&open_waits, &key, &wait, BPF_ANY) != 0) count_lost();
  return 0;
}

SEC("usdt")
int on_wait_end(struct pt_regs* context) {
  keep_on_task_stack(context);
  struct task_struct* task = bpf_get_current_task_btf();
  const struct wait_key key = {probe_argument(context, 1), traced_pid_of(task)};
  const struct open_wait* open = bpf_map_lookup_elem(&open_waits, &key);
  if (!open) return 0;
  const struct open_wait wait = *open;
  if (bpf_map_delete_elem(&open_waits, &key) != 0) return 0; /* userspace has taken it */

  const __u64 now_ns = bpf_ktime_get_ns();
  /* A short wait that is a pin too is counted as that. */
  const struct carrier* carrier = find_carrier(task);
  if (with_probes && now_ns - wait.start_ns < threshold_ns && carrier &&
      is_open(pin_state_of(carrier->record).sequence))
    return 0;
  __u32 index = 0;
  struct slot* slot = begin_capture(wait.kind, wait.start_ns, now_ns, 0, &index);
  if (!slot) return 0;
  slot->header.subject = key.wait;
  slot->header.thread = wait.thread;
  slot->header.registers = registers_of(context);
  slot->header.link_register = link_register_of(bpf_get_current_task_btf());
  slot->header.pid = key.pid;
  slot->header.tid = tid_of(task);
  slot->header.runtime = RUNTIME_WITH_PROBES;
  copy_announced_wait(index, key.wait, wait.thread, slot->header.registers.sp);
  return send_slot(index);
}
