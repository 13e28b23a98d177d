/* Pins on a runtime that has the probes of pintrace/probes.h. */
#pragma once

#include "carriers.h"
#include "green_records.h"
#include "usdt.h"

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
  const __u64 duration_ns = header->end_ns - header->start_ns;
  __u64 sleep_ns = total.sleep_ns - carrier->at_start.sleep_ns;
  if (carrier->started_sequence != sequence) {
    if (!carrier->found_start_ns) header->flags |= CAPTURE_LOWER_BOUND;
    /* Before we watched, it was doing what we found it doing. */
    if (carrier->found_asleep && header->start_ns < carrier->watched_since_ns) {
      sleep_ns += carrier->watched_since_ns - header->start_ns;
    }
  }
  header->sleep_ns = smaller(sleep_ns, duration_ns);
  header->runqueue_ns =
      smaller(total.runqueue_ns - carrier->at_start.runqueue_ns, duration_ns - header->sleep_ns);
  header->subject = carrier->record;
  header->sequence = sequence;
  header->pid = carrier->pid;
  header->tid = carrier->tid;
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
}

SEC("usdt")
int on_carrier_start(struct pt_regs* context) {
  const __u64 record = probe_argument(context, 0);
  struct carrier* carrier = watch_carrier(bpf_get_current_task_btf(), record, false);
  if (!carrier || draining) return 0;
  /* The task may have been a carrier before, even in the program before an exec. */
  carrier->record = record;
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

/* For the current task, which is dying. Returns whether it was a carrier. */
__noinline int close_last_pin(void) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  if (!carrier) return false;
  const __u64 sequence = __sync_lock_test_and_set(&carrier->sequence, SEQUENCE_CLOSED);
  if (is_open(sequence)) report_pin(carrier, sequence, user_registers(task), CAPTURE_ONGOING | CAPTURE_LAST);
  return true;
}

/* When a process exits, crashes or calls exec, its other threads get SIGKILL, with their memory still there.
 */
SEC("tp_btf/signal_deliver")
int on_signal(__u64* context) {
  enum { SIGKILL = 9 };
  if ((int)context[0] == SIGKILL) close_last_pin();
  return 0;
}

/* A pin is still open here only if the thread itself exited or crashed. Its memory may be gone. */
SEC("tp_btf/sched_process_exit")
int on_task_exit(__u64* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  if (close_last_pin()) __sync_fetch_and_and(tid_word(task), ~tid_bit(task));
  return 0;
}

SEC("usdt")
int on_class_unload(struct pt_regs* context) {
  struct counters* counts = this_cpu_counters();
  if (counts && traced_pid_of(bpf_get_current_task_btf())) __sync_fetch_and_add(&counts->classes_unloaded, 1);
  return 0;
}
