/* Any library that keeps the records of pintrace/probes.h. */
#pragma once

#include "bpf/runtimes/answers.h"
#include "bpf/runtimes/green_copy.h"

/* The start of a pintrace_carrier, which one read fetches. */
struct carrier_head {
  __u32 size, tid;
  __u64 next, scheduler, mounted, mounts, queue, pin_sequence, pin_start_ns;
};
_Static_assert(sizeof(struct carrier_head) == offsetof(struct pintrace_carrier, pin_causes), "a whole head");

_Static_assert(SHORT_PIN_NS == PINTRACE_SHORT_PIN_NS, "one bound");

static __always_inline __u64 mount_in(const struct carrier_head* head) {
  return head->mounted ? head->mounts | 1ULL << 63 : 0;
}

/* All zero if the record cannot be read. */
static __always_inline struct pin_state green_pin_state(__u64 record) {
  struct carrier_head head;
  bpf_probe_read_user(&head, sizeof head, (const void*)record);
  return (struct pin_state){head.pin_sequence, head.pin_start_ns, head.scheduler, mount_in(&head), head.tid};
}

static __always_inline bool read_green_short_pins(struct short_pins* pins, __u64 record) {
  _Static_assert(sizeof *pins == offsetof(struct pintrace_short_pins, next_mark_ns), "the same start");
  return bpf_probe_read_user(pins, sizeof *pins,
                             (const void*)(record + offsetof(struct pintrace_carrier, short_pins))) == 0;
}

/* The task may have stopped being a carrier, and its record may be another's by now. */
__noinline int find_green_mounted(struct mounted* mounted, __u64 record, __u32 own_tid) {
  struct carrier_head head;
  if (!mounted || !record || bpf_probe_read_user(&head, sizeof head, (const void*)record) != 0 ||
      head.tid != own_tid || !head.mounted)
    return 0;
  mounted->identity = mount_in(&head);
  mounted->subject = record;
  mounted->thread_id = READ_FIELD(NO_SLOT, pintrace_thread, head.mounted, id);
  mounted->runtime = RUNTIME_GREEN;
  mounted->in_pin = head.pin_sequence & 1;
  return 0;
}

/* Returns whether a thread is mounted. */
static __always_inline bool classify_green_sleep(struct sleep* sleep, __u64 record, __u32 own_tid) {
  struct mounted mounted = {};
  find_green_mounted(&mounted, record, own_tid);
  if (mounted.identity) {
    *sleep = (struct sleep){.subject = record,
                            .thread_id = mounted.thread_id,
                            .identity = mounted.identity,
                            .operation = mounted.in_pin ? OPERATION_PARK : OPERATION_NATIVE,
                            .runtime = RUNTIME_GREEN,
                            .on_carrier = true,
                            .in_pin = mounted.in_pin};
  }
  return mounted.identity;
}

static __always_inline void name_green_waker(struct waker* waker, __u64 record, __u32 own_tid) {
  struct mounted mounted = {};
  find_green_mounted(&mounted, record, own_tid);
  const __u64 thread = mounted.identity ? READ_FIELD(NO_SLOT, pintrace_carrier, record, mounted) : 0;
  if (!thread) return;
  const long size = bpf_probe_read_user_str(waker->thread_name, sizeof waker->thread_name,
                                            (const void*)READ_FIELD(NO_SLOT, pintrace_thread, thread, name));
  waker->thread_id = mounted.thread_id;
  waker->name_size = size > 0 ? size - 1 : 0;
  waker->name_encoding = ENCODING_UTF8;
}
