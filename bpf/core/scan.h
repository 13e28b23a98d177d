/* A pass over all tasks, run by userspace: it finds what no hook will tell us. */
#pragma once

#include "bpf/core/pins.h"
#include "bpf/core/runs.h"

volatile __u32 scan_mode = SCAN_LIST;
/* For SCAN_DESCRIBE and SCAN_POINTERS. */
volatile __u32 described_tid = 0;
volatile __s32 described_fd = 0;

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __uint(max_entries, 16384);
  __type(key, struct seed_key);
  __type(value, struct carrier_seed);
} seeds SEC(".maps");

/* Returns whether the seed tells of a callback that was under way. */
static __always_inline bool register_loop(struct carrier* carrier, const struct carrier_seed* found,
                                          struct task_struct* task) {
  carrier->loop = found->loop;
  asm volatile("" ::: "memory"); /* the task goes by the flag */
  carrier->has_loop = found->role != ROLE_FORMER_LOOP;
  join_pool(carrier, found->subject);
  if (found->role != ROLE_LOOP) return false;
  const struct system_call call = system_call_of(task);
  if (found->thread_id && !is_idle_call(found->runtime, &found->loop, &call)) return true;
  entry_at(carrier->board_place)->is_idle = task->__state != 0;
  return false;
}

static __always_inline void register_task(struct task_struct* task) {
  const __u32 pid = task->tgid;
  if (bpf_task_storage_get(&layouts, task, NULL, 0))
    __sync_fetch_and_or(&pids_with_layout[pid / 64 % TID_WORDS], 1ULL << (pid % 64));

  const struct seed_key key = {traced_pid_of(task), own_tid_of(task)};
  const struct carrier_seed* found = bpf_map_lookup_elem(&seeds, &key);
  const bool has_record = found && found->runtime == RUNTIME_WITH_PROBES;
  struct carrier* carrier =
      found ? watch_carrier(task, has_record ? found->subject : 0, task->__state != 0) : NULL;
  if (!carrier) return;
  if (found->role != ROLE_CARRIER && !register_loop(carrier, found, task)) return;
  register_open_run(carrier, found->thread_id);
  if (has_record) {
    join_pool(carrier, found->pool);
    register_open_pin(carrier, found, task);
  }
  register_open_wait(carrier, found, task);
}

/* A blocked event goes with its kernel side, if a slot is free. */
static __always_inline void list_wait(struct seq_file* output, const struct capture_header* header,
                                      const struct carrier* carrier, struct task_struct* task) {
  const __u32 index = header->kind == KIND_BLOCKED ? claim_slot(SLOT_OF_OPEN_EVENT) : NO_SLOT;
  struct slot* slot = slot_at(index);
  if (!slot) {
    bpf_seq_write(output, header, sizeof *header);
    return;
  }
  slot->header = *header;
  copy_kernel_side(index, slot, task, entry_at(carrier->board_place)->awaited_fd, carrier->wait.mapped_file);
  bpf_seq_write(output, slot, sizeof *header + sizeof(struct capture_region) + sizeof(struct kernel_side));
  mark_slot(index, 0);
}

static __always_inline void list_descriptor(struct seq_file* output, struct task_struct* task) {
  const __u32 index = claim_slot(SLOT_OF_OPEN_EVENT);
  struct slot* slot = slot_at(index);
  if (!slot) return;
  slot->header.body_size = 0;
  if (copy_descriptor(index, address_of(task), described_fd))
    bpf_seq_write(output, slot, sizeof slot->header + DESCRIPTOR_REGION_SIZE);
  mark_slot(index, 0);
}

static __always_inline struct capture_header* begin_listing(struct capture_header* header) {
  *header = (struct capture_header){.end_ns = bpf_ktime_get_ns(), .flags = CAPTURE_ONGOING};
  return header;
}

/* Where a scan puts a header together, to spare the stack. Only one scan runs at a time. */
struct capture_header listed;

SEC("iter/task")
int scan_tasks(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  struct seq_file* output = context->meta->seq;
  if (!task) return 0;
  if (scan_mode == SCAN_REGISTER) {
    register_task(task);
    return 0;
  }
  if (scan_mode == SCAN_POINTERS) {
    const __u64 pointer = thread_pointer(task);
    if (tid_of(task->group_leader) == described_tid) bpf_seq_write(output, &pointer, sizeof pointer);
    return 0;
  }
  struct carrier* carrier = find_carrier(task);
  if (!carrier) return 0;
  if (scan_mode == SCAN_DESCRIBE) {
    if (carrier->tid == described_tid) list_descriptor(output, task);
    return 0;
  }
  const bool closing = scan_mode == SCAN_CLOSE;
  if (scan_pin(begin_listing(&listed), carrier, task, closing)) bpf_seq_write(output, &listed, sizeof listed);
  if (scan_run(begin_listing(&listed), carrier, task, closing)) bpf_seq_write(output, &listed, sizeof listed);
  if (scan_wait(begin_listing(&listed), carrier, task, closing)) list_wait(output, &listed, carrier, task);
  return 0;
}
