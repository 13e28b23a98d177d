/* Copies the records of pintrace/probes.h that an event refers to. */
#pragma once

#include <pintrace/probes.h>

#include "capture.h"
#include "carriers.h"

#define READ_FIELD(type, address, field) read_word((address) + offsetof(struct type, field))

enum { CARRIER_FIXED_PART = offsetof(struct pintrace_carrier, pin_reason) };

__noinline int copy_resource(__u32 index, __u64 address) {
  const struct pintrace_resource* resource = copy_record(index, address, sizeof *resource);
  return resource && copy_text(index, (__u64)resource->name);
}

static __always_inline const struct pintrace_thread* copy_identity(__u32 index, __u64 address) {
  const struct pintrace_thread* thread = copy_record(index, address, sizeof *thread);
  if (thread) copy_text(index, (__u64)thread->name);
  return thread;
}

__noinline int copy_wait(__u32 index, __u64 address) {
  const struct pintrace_wait* wait = copy_record(index, address, sizeof *wait);
  if (!wait) return 0;
  copy_resource(index, (__u64)wait->resource);
  copy_identity(index, (__u64)wait->owner);
  copy_identity(index, (__u64)wait->waker);
  return 0;
}

struct hold_copy {
  __u64 next, last_monitor;
  __u32 index;
};

static long copy_next_hold(__u32 step, struct hold_copy* copy) {
  const struct pintrace_hold* hold = copy_record(copy->index, copy->next, sizeof *hold);
  if (!hold) return 1;
  if ((__u64)hold->monitor != copy->last_monitor) copy_resource(copy->index, (__u64)hold->monitor);
  copy->last_monitor = (__u64)hold->monitor;
  copy->next = (__u64)hold->next;
  return !copy->next;
}

/* With its holds, and its stack from `sp` up. The stack goes last, so it is what gets cut. */
__noinline int copy_thread(__u32 index, __u64 address, __u64 sp) {
  const struct pintrace_thread* thread = copy_identity(index, address);
  struct hold_copy holds = {thread ? (__u64)thread->holds : 0, 0, index};
  const __u64 stack_top = thread ? thread->stack_top : 0;
  if (holds.next) bpf_loop(MOST_HOLDS, copy_next_hold, &holds, 0);
  return copy_range(index, sp, stack_top);
}

__noinline int copy_pin(__u32 index, __u64 address, __u64 sp) {
  const struct pintrace_carrier* carrier = copy_record(index, address, CARRIER_FIXED_PART);
  if (!carrier) return copy_range(index, sp, 0);
  copy_text(index, address + CARRIER_FIXED_PART);
  copy_text(index, (__u64)carrier->pin_initializing);
  copy_wait(index, (__u64)carrier->pin_wait);
  return copy_thread(index, (__u64)carrier->mounted, sp);
}

/* For a thread that is in no pin. */
__noinline int copy_mounted(__u32 index, __u64 address, __u64 sp) {
  const struct pintrace_carrier* carrier = copy_record(index, address, CARRIER_FIXED_PART);
  const __u64 thread = carrier ? (__u64)carrier->mounted : 0;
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
