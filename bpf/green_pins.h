/* Pins on a runtime that has the probes of pintrace/probes.h. */
#pragma once

#include "carriers.h"
#include "green_records.h"
#include "usdt.h"

/* Without probes, all that is known of pins is what userspace last read. */
const volatile __u8 with_probes = true;

/* The sequence of a carrier whose last pin the tracer has taken, on its way out. */
#define SEQUENCE_CLOSED (~1ULL)

static __always_inline bool is_open(__u64 sequence) { return sequence & 1; }

static __always_inline void note_found_start(struct carrier* carrier, struct task_struct* task,
                                             __u64 start_ns) {
  const __u64 ours_ns = from_task_clock(task, start_ns);
  carrier->found_start_ns = start_ns && ours_ns <= bpf_ktime_get_ns() ? ours_ns : 0;
}

static __always_inline __u64 pin_start_ns(const struct carrier* carrier, __u64 sequence) {
  if (carrier->started_sequence == sequence) return carrier->start_ns;
  return carrier->found_start_ns ?: carrier->watched_since_ns;
}

/* The header's start and end are set, and `total` is as of that end. */
static __always_inline void describe_pin(struct capture_header* header, const struct carrier* carrier,
                                         __u64 sequence, struct off_cpu_time total) {
  __u64 sleep_ns = total.sleep_ns - carrier->at_start.sleep_ns;
  if (carrier->started_sequence != sequence) {
    if (!carrier->found_start_ns) header->flags |= CAPTURE_LOWER_BOUND;
    /* Before we watched, it was doing what we found it doing. */
    if (carrier->found_asleep && header->start_ns < carrier->watched_since_ns) {
      sleep_ns += carrier->watched_since_ns - header->start_ns;
    }
  }
  split_duration(header, sleep_ns, total.runqueue_ns - carrier->at_start.runqueue_ns);
  header->subject = carrier->record;
  header->sequence = sequence;
  describe_carrier(header, carrier);
}

/* By the carrier itself, having closed the pin. */
static __always_inline void report_pin(struct carrier* carrier, __u64 sequence,
                                       struct capture_registers registers, __u16 flags) {
  const struct off_cpu_time total = carrier->total;
  __u32 index = 0;
  struct slot* slot = begin_capture(pin_start_ns(carrier, sequence), &index);
  if (slot) {
    slot->header.flags = flags;
    slot->header.registers = registers;
    describe_pin(&slot->header, carrier, sequence, total);
    copy_pin(index, carrier->record, registers.sp);
    send_slot(index);
  }
  carrier->at_start = total;
  post_hold(carrier, KIND_PINNED, 0);
}

SEC("usdt")
int on_carrier_start(struct pt_regs* context) {
  const __u64 record = probe_argument(context, 0);
  struct carrier* carrier = watch_carrier(bpf_get_current_task_btf(), record, false);
  if (!carrier || draining) return 0;
  /* The task may have been a carrier before, even in the program before an exec. */
  carrier->record = record;
  join_pool(carrier, READ_FIELD(pintrace_carrier, record, scheduler));
  post_hold(carrier, KIND_PINNED, 0);
  carrier->started_sequence = 0;
  if (is_open(__sync_lock_test_and_set(&carrier->sequence, 0))) count_lost();
  return 0;
}

SEC("usdt")
int on_pin_start(struct pt_regs* context) {
  if (draining) return 0;
  const __u64 record = probe_argument(context, 0);
  const __u64 sequence = probe_argument(context, 1);
  struct carrier* carrier = watch_carrier(bpf_get_current_task_btf(), record, false);
  if (!carrier) return 0;
  if (is_open(carrier->sequence) && carrier->record != record) return 0; /* inside another library's pin */
  carrier->record = record;
  carrier->start_ns = bpf_ktime_get_ns();
  carrier->at_start = carrier->total;
  carrier->started_sequence = sequence;
  post_hold(carrier, KIND_PINNED, carrier->start_ns);
  __sync_lock_test_and_set(&carrier->sequence, sequence);
  return 0;
}

SEC("usdt")
int on_pin_end(struct pt_regs* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  const __u64 record = probe_argument(context, 0);
  const __u64 sequence = probe_argument(context, 1);
  struct carrier* carrier = watch_carrier(task, record, false);
  if (!carrier || carrier->record != record) return 0;
  if (__sync_lock_test_and_set(&carrier->sequence, sequence + 1) != sequence) {
    if (draining) return 0;
    /* It began before the attach, and ended before the scan found it. */
    note_found_start(carrier, task, READ_FIELD(pintrace_carrier, record, pin_start_ns));
    carrier->found_asleep = true;
  }
  report_pin(carrier, sequence, registers_of(context), 0);
  return 0;
}

/* For the current task, which is dying. */
__noinline int close_last_pin(void) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  if (!carrier) return 0;
  const __u64 sequence = __sync_lock_test_and_set(&carrier->sequence, SEQUENCE_CLOSED);
  if (is_open(sequence))
    report_pin(carrier, sequence, system_call_of(task).registers, CAPTURE_ONGOING | CAPTURE_LAST);
  return 0;
}

static __always_inline void adopt_pin(struct carrier* carrier, const struct adoption* found,
                                      struct task_struct* task) {
  if (!with_probes) carrier->sequence = 0;
  if (carrier->sequence != 0 || !is_open(found->pin_sequence) || !is_wanted(KIND_PINNED)) return;
  /* If a probe has fired since userspace looked, the sequence is no longer 0 and the probe knows better. */
  note_found_start(carrier, task, found->pin_start_ns);
  uint64_t* posted_ns = &entry_at(carrier->board_place)->since_ns[KIND_PINNED];
  const __u64 start_ns = pin_start_ns(carrier, found->pin_sequence);
  __sync_val_compare_and_swap(posted_ns, 0, start_ns);
  if (__sync_val_compare_and_swap(&carrier->sequence, 0, found->pin_sequence) != 0)
    __sync_val_compare_and_swap(posted_ns, start_ns, 0);
}

/* Returns whether the carrier has an open pin, which it then describes. */
static __always_inline bool scan_pin(struct capture_header* header, struct carrier* carrier,
                                     struct task_struct* task, bool closing) {
  const __u64 sequence = closing ? __sync_lock_test_and_set(&carrier->sequence, SEQUENCE_CLOSED)
                                 : __sync_fetch_and_add(&carrier->sequence, 0);
  if (!is_open(sequence)) return false;
  header->start_ns = pin_start_ns(carrier, sequence);
  header->end_ns = larger(header->end_ns, header->start_ns);
  describe_pin(header, carrier, sequence, off_cpu_now(carrier, task, header->end_ns));
  header->registers = system_call_of(task).registers;
  if (task->__state == 0 && !carrier->off_cpu_since_ns) header->flags |= CAPTURE_NO_REGISTERS;
  BPF_CORE_READ_STR_INTO(&header->task_name, task, comm);
  /* If the pin ended meanwhile, the fields may be the next one's. */
  return closing || __sync_fetch_and_add(&carrier->sequence, 0) == sequence;
}

SEC("usdt")
int on_class_unload(struct pt_regs* context) {
  struct counters* counts = this_cpu_counters();
  if (counts && traced_pid_of(bpf_get_current_task_btf())) __sync_fetch_and_add(&counts->classes_unloaded, 1);
  return 0;
}
