/* Copies the records of pintrace/probes.h that an event refers to. */
#pragma once

#include <pintrace/probes.h>

#include "capture.h"
#include "carriers.h"

#define READ_FIELD(type, address, field) read_word((address) + offsetof(struct type, field))
#define COPIED_FIELD(index, type, place, field) copied_word(index, place, offsetof(struct type, field))

enum { CARRIER_FIXED_PART = offsetof(struct pintrace_carrier, pin_reason) };

__noinline int copy_resource(__u32 index, __u64 address) {
  const __u32 resource = copy_region(index, address, sizeof(struct pintrace_resource));
  return resource && copy_text(index, COPIED_FIELD(index, pintrace_resource, resource, name));
}

/* Returns the place of the thread's record. */
__noinline __u32 copy_identity(__u32 index, __u64 address) {
  const __u32 thread = copy_region(index, address, sizeof(struct pintrace_thread));
  if (thread) copy_text(index, COPIED_FIELD(index, pintrace_thread, thread, name));
  return thread;
}

__noinline int copy_wait(__u32 index, __u64 address) {
  const __u32 wait = copy_region(index, address, sizeof(struct pintrace_wait));
  copy_resource(index, COPIED_FIELD(index, pintrace_wait, wait, resource));
  copy_identity(index, COPIED_FIELD(index, pintrace_wait, wait, owner));
  copy_identity(index, COPIED_FIELD(index, pintrace_wait, wait, waker));
  return 0;
}

struct hold_copy {
  __u64 next, last_monitor;
  __u32 index;
};

static long copy_next_hold(__u32 step, struct hold_copy* copy) {
  const __u32 hold = copy_region(copy->index, copy->next, sizeof(struct pintrace_hold));
  const __u64 monitor = COPIED_FIELD(copy->index, pintrace_hold, hold, monitor);
  if (monitor != copy->last_monitor) copy_resource(copy->index, monitor);
  copy->last_monitor = monitor;
  copy->next = COPIED_FIELD(copy->index, pintrace_hold, hold, next);
  return !copy->next;
}

/* With its holds, and its stack from `sp` up. The stack goes last, so it is what gets cut. */
__noinline int copy_thread(__u32 index, __u64 address, __u64 sp) {
  const __u32 thread = copy_identity(index, address);
  struct hold_copy holds = {COPIED_FIELD(index, pintrace_thread, thread, holds), 0, index};
  if (holds.next) bpf_loop(MOST_HOLDS, copy_next_hold, &holds, 0);
  return copy_range(index, sp, COPIED_FIELD(index, pintrace_thread, thread, stack_top));
}

__noinline int copy_pin(__u32 index, __u64 address, __u64 sp) {
  const __u32 carrier = copy_region(index, address, CARRIER_FIXED_PART);
  copy_text(index, address + CARRIER_FIXED_PART);
  copy_text(index, COPIED_FIELD(index, pintrace_carrier, carrier, pin_initializing));
  copy_wait(index, COPIED_FIELD(index, pintrace_carrier, carrier, pin_wait));
  return copy_thread(index, COPIED_FIELD(index, pintrace_carrier, carrier, mounted), sp);
}

/* For a thread that is in no pin. */
__noinline int copy_mounted(__u32 index, __u64 address, __u64 sp) {
  const __u32 carrier = copy_region(index, address, CARRIER_FIXED_PART);
  const __u64 thread = COPIED_FIELD(index, pintrace_carrier, carrier, mounted);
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
