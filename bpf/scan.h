/* A pass over all tasks, run by userspace: it finds what no probe will tell us. */
#pragma once

#include "green_pins.h"

volatile __u32 scan_mode = SCAN_LIST;

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, 16384);
  __type(key, struct adoption_key);
  __type(value, struct adoption);
} adoptions SEC(".maps");

static __always_inline void adopt(struct task_struct* task) {
  const struct adoption_key key = {traced_pid_of(task), own_tid_of(task)};
  const struct adoption* found = bpf_map_lookup_elem(&adoptions, &key);
  struct carrier* carrier = found ? watch_carrier(task, found->record, task->__state != 0) : NULL;
  if (!carrier || carrier->sequence != 0 || !is_open(found->pin_sequence)) return;
  /* If a probe has fired since userspace looked, the sequence is no longer 0 and the probe knows better. */
  note_found_start(carrier, task, found->pin_start_ns);
  __sync_val_compare_and_swap(&carrier->sequence, 0, found->pin_sequence);
}

static __always_inline void list_open_pin(struct seq_file* output, struct task_struct* task,
                                          struct carrier* carrier) {
  struct capture_header header = {.end_ns = bpf_ktime_get_ns(), .flags = CAPTURE_ONGOING};
  const bool closing = scan_mode == SCAN_CLOSE;
  const __u64 sequence = closing ? __sync_lock_test_and_set(&carrier->sequence, SEQUENCE_CLOSED)
                                 : __sync_fetch_and_add(&carrier->sequence, 0);
  if (!is_open(sequence)) return;
  const bool asleep = task->__state != 0;
  header.start_ns = pin_start_ns(carrier, sequence);
  header.end_ns = header.end_ns > header.start_ns ? header.end_ns : header.start_ns;
  describe_pin(&header, carrier, sequence,
               off_cpu_until(carrier, asleep ? 0 : carrier->woken_ns, header.end_ns));
  header.registers = user_registers(task);
  if (!asleep && !carrier->off_cpu_since_ns) header.flags |= CAPTURE_NO_REGISTERS;
  BPF_CORE_READ_STR_INTO(&header.task_name, task, comm);
  /* If the pin ended meanwhile, the fields may be the next one's. */
  if (closing || __sync_fetch_and_add(&carrier->sequence, 0) == sequence)
    bpf_seq_write(output, &header, sizeof header);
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
  if (carrier) list_open_pin(context->meta->seq, task, carrier);
  return 0;
}
