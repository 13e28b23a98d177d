/* Copies the records of pintrace/probes.h that an event refers to. */
#pragma once

#include <pintrace/probes.h>

#include "capture.h"
#include "carriers.h"

#define READ_FIELD(type, address, field) read_word((address) + offsetof(struct type, field))

__noinline int copy_resource(__u32 index, __u64 resource) {
  return copy_region(index, resource, sizeof(struct pintrace_resource)) &&
         copy_text(index, READ_FIELD(pintrace_resource, resource, name));
}

__noinline int copy_identity(__u32 index, __u64 thread) {
  return copy_region(index, thread, sizeof(struct pintrace_thread)) &&
         copy_text(index, READ_FIELD(pintrace_thread, thread, name));
}

__noinline int copy_wait(__u32 index, __u64 address) {
  struct pintrace_wait wait;
  if (!copy_region(index, address, sizeof wait)) return 0;
  bpf_probe_read_user(&wait, sizeof wait, (const void*)address);
  copy_resource(index, (__u64)wait.resource);
  copy_identity(index, (__u64)wait.owner);
  copy_identity(index, (__u64)wait.waker);
  return 0;
}

struct hold_copy {
  __u64 next, last_monitor;
  __u32 index;
};

static long copy_next_hold(__u32 step, struct hold_copy* copy) {
  struct pintrace_hold hold;
  if (!copy_region(copy->index, copy->next, sizeof hold)) return 1;
  bpf_probe_read_user(&hold, sizeof hold, (const void*)copy->next);
  if ((__u64)hold.monitor != copy->last_monitor) copy_resource(copy->index, (__u64)hold.monitor);
  copy->last_monitor = (__u64)hold.monitor;
  copy->next = (__u64)hold.next;
  return !copy->next;
}

/* With its holds, and its stack from `sp` up. The stack goes last, so it is what gets cut. */
__noinline int copy_thread(__u32 index, __u64 address, __u64 sp) {
  copy_identity(index, address);
  struct hold_copy holds = {READ_FIELD(pintrace_thread, address, holds), 0, index};
  if (holds.next) bpf_loop(MOST_HOLDS, copy_next_hold, &holds, 0);
  copy_range(index, sp, READ_FIELD(pintrace_thread, address, stack_top));
  return 0;
}

__noinline int copy_pin(__u32 index, __u64 address, __u64 sp) {
  enum { FIXED_PART = offsetof(struct pintrace_carrier, pin_reason) };
  copy_region(index, address, FIXED_PART);
  copy_text(index, address + FIXED_PART);
  copy_text(index, READ_FIELD(pintrace_carrier, address, pin_initializing));
  copy_wait(index, READ_FIELD(pintrace_carrier, address, pin_wait));
  copy_thread(index, READ_FIELD(pintrace_carrier, address, mounted), sp);
  return 0;
}

/* For a thread that is in no pin. */
__noinline int copy_mounted(__u32 index, __u64 address, __u64 sp) {
  const __u64 thread = READ_FIELD(pintrace_carrier, address, mounted);
  copy_region(index, address, offsetof(struct pintrace_carrier, pin_reason));
  copy_wait(index, READ_FIELD(pintrace_thread, thread, wait));
  return copy_thread(index, thread, sp);
}

/* The start of a pintrace_carrier, which one read fetches. */
struct carrier_head {
  __u32 size, tid;
  __u64 next, scheduler, mounted, mounts, queue, pin_sequence, pin_start_ns;
};
_Static_assert(sizeof(struct carrier_head) == offsetof(struct pintrace_carrier, pin_causes), "a whole head");

/* For the current task. It may have stopped being a carrier, and its record may be another's by now. */
static __always_inline bool read_own_head(struct carrier_head* head, __u64 record, __u32 own_tid) {
  return record && bpf_probe_read_user(head, sizeof *head, (const void*)record) == 0 && head->tid == own_tid;
}

/* For the current task. */
__noinline int look_at_green_carrier(struct mounted* mounted, __u64 record, __u32 own_tid) {
  struct carrier_head head;
  if (!mounted || !read_own_head(&head, record, own_tid) || !head.mounted) return 0;
  mounted->identity = head.mounts | 1ULL << 63;
  mounted->subject = record;
  mounted->thread_id = READ_FIELD(pintrace_thread, head.mounted, id);
  mounted->runtime = RUNTIME_GREEN;
  mounted->in_pin = head.pin_sequence & 1;
  return 0;
}
