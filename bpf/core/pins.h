/* Pins that a runtime announces. A probe is a trap, and costs more than all else here, so only the end of a
 * pin has one. The start is read from the carrier's record, at the first switch or
 * tick inside the pin, or else at its end. */
#pragma once

#include "bpf/core/descriptors.h"
#include "bpf/core/short_pins.h"
#include "bpf/core/usdt.h"

/* The sequence of a carrier that is to report no more pins, because it or the trace is ending. */
#define SEQUENCE_CLOSED (~1ULL)

static __always_inline bool is_open(__u64 sequence) { return sequence & 1; }

/* The start that the record gives, on our clock; 0 if that cannot be true. */
static __always_inline __u64 credible_start(const struct carrier* carrier, struct task_struct* task,
                                            __u64 recorded_ns, __u64 now_ns) {
  const __u64 start_ns = from_task_clock(task, recorded_ns);
  return recorded_ns && carrier->unpinned_ns <= start_ns && start_ns <= now_ns ? start_ns : 0;
}

/* For the current task, whose totals were `at_start` when the pin began. */
static __always_inline void note_start(struct carrier* carrier, __u64 sequence, __u64 recorded_ns,
                                       struct off_cpu_time at_start, __u64 now_ns) {
  if (carrier->started_sequence == sequence) return;
  const __u64 start_ns = credible_start(carrier, bpf_get_current_task_btf(), recorded_ns, now_ns);
  if (start_ns ? start_ns < carrier->watched_since_ns : !carrier->unpinned_ns) {
    carrier->found_start_ns = start_ns;
    return;
  }
  carrier->start_ns = start_ns ?: now_ns;
  carrier->at_start = at_start;
  carrier->pin_file = 0;
  carrier->started_sequence = sequence;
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
  header->runtime = RUNTIME_WITH_PROBES;
  describe_carrier(header, carrier);
}

/* By the carrier itself, having closed the pin. */
static __always_inline void report_pin(struct carrier* carrier, __u64 sequence,
                                       struct capture_registers registers, __u16 flags, bool is_summed) {
  const struct off_cpu_time total = carrier->total;
  const __u64 now_ns = carrier->unpinned_ns = bpf_ktime_get_ns();
  __u32 index = 0;
  const __u64 summed_ns = is_summed ? larger(__sync_lock_test_and_set(&carrier->unsampled_ns, 0), 1) : 0;
  struct slot* slot = begin_capture(KIND_PINNED, pin_start_ns(carrier, sequence), now_ns, summed_ns, &index);
  if (slot) {
    slot->header.flags = flags;
    slot->header.registers = registers;
    slot->header.link_register = link_register_of(bpf_get_current_task_btf());
    describe_pin(&slot->header, carrier, sequence, total);
    copy_pin_descriptor(index, carrier);
    copy_announced_pin(index, carrier->record, registers.sp);
    send_slot(index);
  }
  carrier->at_start = total;
  carrier->pin_file = 0;
  if (!is_summed)
    entry_at(carrier->board_place)->ended_ns[KIND_PINNED] += now_ns - pin_start_ns(carrier, sequence);
  post_hold(carrier, KIND_PINNED, 0);
}

/* For the current task, whose open pin will get no end probe. */
static __always_inline void lose_pin(struct carrier* carrier, __u64 next_sequence) {
  if (is_open(__sync_lock_test_and_set(&carrier->sequence, next_sequence))) count_lost();
  post_hold(carrier, KIND_PINNED, 0);
}

/* For the current task. Returns the sequence that is known of it once its short pins are closed. */
static __always_inline __u64 close_short_pins(struct carrier* carrier, __u64 sequence) {
  const __u64 known = carrier->sequence;
  if (known == SEQUENCE_CLOSED) return known;
  const __u64 latest = count_short_pins(carrier, sequence);
  if (!is_open(latest) || latest < known) return known;
  if (__sync_val_compare_and_swap(&carrier->sequence, known, latest + 1) != known) return carrier->sequence;
  post_hold(carrier, KIND_PINNED, 0);
  return latest + 1;
}

/* For the current task, at each switch and tick. If it is in a pin, returns the identity of its mount. */
__noinline __u64 notice_pin(struct carrier* carrier, __u64 now_ns, int sleeps) {
  if (!carrier || draining || !carrier->record) return 0;
  const struct pin_state pin = pin_state_of(carrier->record);
  if (pin.own_tid != carrier->own_tid) return 0; /* the record is another carrier's by now */
  const __u64 mount = is_open(pin.sequence) ? pin.mount : 0;
  __u64 known = carrier->sequence;
  /* Reading the sums is left to the end of a series of pins, unless one of them seems to be open still. */
  const bool can_wait = sleeps && carrier->counted.count &&
                        (known == pin.sequence || (is_open(pin.sequence) && !is_open(known)));
  if (leaves_short_pins && !can_wait) known = close_short_pins(carrier, pin.sequence);
  /* No system call comes between closing a pin in the record and firing its probe, so that probe is lost. */
  if (is_open(known) && !is_open(pin.sequence) && sleeps && is_in_system_call(bpf_get_current_task_btf())) {
    lose_pin(carrier, pin.sequence);
    return 0;
  }
  const __u64 latest = (pin.sequence - 1) | 1;
  if (!pin.sequence || known == latest || known == latest + 1 || known == SEQUENCE_CLOSED) return mount;
  note_start(carrier, latest, pin.start_ns, carrier->total, now_ns);
  if (!is_open(pin.sequence)) return 0;
  post_hold(carrier, KIND_PINNED, pin_start_ns(carrier, latest));
  if (is_open(known)) count_lost();
  asm volatile("" ::: "memory"); /* a scan goes by the sequence */
  carrier->sequence = latest;
  return mount;
}

/* For a carrier that goes on running. A pin that is still short may end without a probe, and would then seem
 * to stay open. Should it last, the next switch or tick opens it again, with the start that it had. */
static __always_inline void withdraw_young_pin(struct carrier* carrier, __u64 now_ns) {
  const __u64 sequence = carrier->sequence;
  if (has_summed_pins(carrier) && is_open(sequence) &&
      now_ns < pin_start_ns(carrier, sequence) + SHORT_PIN_NS &&
      __sync_val_compare_and_swap(&carrier->sequence, sequence, sequence - 1) == sequence)
    post_hold(carrier, KIND_PINNED, 0);
}

static __always_inline void follow_record(struct carrier* carrier, __u64 record,
                                          const struct pin_state* pin) {
  carrier->record = record;
  carrier->own_tid = pin->own_tid;
  carrier->started_sequence = 0;
  carrier->counted = (struct short_pin_sums){};
  join_pool(carrier, pin->pool);
}

SEC("usdt")
int on_carrier_start(struct pt_regs* context) {
  keep_on_task_stack(context);
  const __u64 record = probe_argument(context, 0);
  struct carrier* carrier = watch_carrier(bpf_get_current_task_btf(), record, false);
  if (!carrier || draining || is_open(carrier->sequence)) return 0;
  /* The task may have been a carrier before. */
  const struct pin_state pin = pin_state_of(record);
  follow_record(carrier, record, &pin);
  if (leaves_short_pins) count_short_pins(carrier, pin.sequence);
  carrier->unpinned_ns = bpf_ktime_get_ns();
  carrier->sequence = pin.sequence & ~1ULL; /* so that a pin from then is not reported again */
  return 0;
}

/* For the current task, at the end of a pin that no switch or tick has opened. */
__noinline int note_start_late(struct carrier* carrier, __u64 record, __u64 sequence) {
  if (!carrier) return 0;
  const struct pin_state pin = pin_state_of(record);
  /* In a forked child, or beside another library, the hooks read the wrong record and may have missed sleeps.
   */
  const bool was_followed = carrier->record == record && carrier->own_tid == pin.own_tid;
  if (!was_followed) follow_record(carrier, record, &pin);
  join_pool(carrier, pin.pool);
  if (leaves_short_pins && !carrier->counted.count) count_short_pins(carrier, pin.sequence);
  note_start(carrier, sequence, pin.start_ns, was_followed ? carrier->total : carrier->at_start,
             bpf_ktime_get_ns());
  carrier->found_asleep = true; /* if it began before the attach, and ended before the scan found it */
  return 0;
}

SEC("usdt")
int on_pin_end(struct pt_regs* context) {
  keep_on_task_stack(context);
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  __u64 record = carrier ? carrier->record : 0;
  __u64 sequence = carrier ? carrier->sequence : 0;
  /* Compilers leave the arguments where the probe's function got them, which spares us looking them up. */
  if (!is_open(sequence) || !has_parameters(context, record, sequence)) {
    record = probe_argument(context, 0);
    sequence = probe_argument(context, 1);
    carrier = watch_carrier(task, record, false);
  }
  if (!carrier) return 0;
  if (is_open(carrier->sequence) && carrier->record != record) return 0; /* inside another library's pin */
  if (carrier->off_cpu_since_ns) end_off_cpu_time(carrier, bpf_ktime_get_ns()); /* see catch_up */
  const bool has_sums = has_summed_pins(carrier) && carrier->record == record && !draining;
  if (is_open(sequence) && carrier->sequence != sequence && !draining)
    note_start_late(carrier, record, sequence);
  const bool is_summed =
      has_sums && count_short_pins(carrier, is_open(sequence) ? sequence + 1 : 0) == sequence;
  if (!is_open(sequence)) return 0; /* a carrier that stops hands in its sums */
  if (__sync_lock_test_and_set(&carrier->sequence, sequence + 1) != sequence && draining) return 0;
  report_pin(carrier, sequence, registers_of(context), 0, is_summed);
  return 0;
}

/* For the current task, which is dying. */
__noinline int close_last_pin(void) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  if (!carrier) return 0;
  if (with_probes) notice_pin(carrier, bpf_ktime_get_ns(), false);
  const __u64 sequence = __sync_lock_test_and_set(&carrier->sequence, SEQUENCE_CLOSED);
  if (is_open(sequence))
    report_pin(carrier, sequence, system_call_of(task).registers, CAPTURE_ONGOING | CAPTURE_LAST, false);
  return 0;
}

static __always_inline void register_open_pin(struct carrier* carrier, const struct carrier_seed* found,
                                              struct task_struct* task) {
  if (!with_probes) {
    carrier->sequence = 0;
    post_hold(carrier, KIND_PINNED, 0);
  }
  if (!is_open(found->pin_sequence)) __sync_val_compare_and_swap(&carrier->unpinned_ns, 0, found->read_ns);
  register_short_pins(carrier, found);
  /* A short pin may have ended unseen before we watched. Userspace reads the record again. */
  if (has_summed_pins(carrier) && found->read_ns < carrier->watched_since_ns) return;
  if (carrier->sequence != 0 || !is_open(found->pin_sequence) || !is_wanted(KIND_PINNED)) return;
  carrier->found_start_ns = credible_start(carrier, task, found->pin_start_ns, bpf_ktime_get_ns());
  uint64_t* posted_ns = &entry_at(carrier->board_place)->since_ns[KIND_PINNED];
  const __u64 start_ns = pin_start_ns(carrier, found->pin_sequence);
  __sync_val_compare_and_swap(posted_ns, 0, start_ns);
  /* If the carrier has gone past this pin since userspace read it, the carrier's sequence stays. */
  const __u64 known = __sync_val_compare_and_swap(&carrier->sequence, 0, found->pin_sequence);
  if (known != 0 && known != found->pin_sequence) __sync_val_compare_and_swap(posted_ns, start_ns, 0);
}

/* Returns whether the carrier has an open pin, which it then describes. */
static __always_inline bool scan_pin(struct capture_header* header, struct carrier* carrier,
                                     struct task_struct* task, bool closing) {
  const __u64 sequence = closing ? __sync_lock_test_and_set(&carrier->sequence, SEQUENCE_CLOSED)
                                 : __sync_fetch_and_add(&carrier->sequence, 0);
  if (!is_open(sequence)) return false;
  if (closing) count_pins_before(carrier, sequence);
  header->start_ns = pin_start_ns(carrier, sequence);
  header->end_ns = larger(header->end_ns, header->start_ns);
  describe_pin(header, carrier, sequence, off_cpu_now(carrier, task, header->end_ns));
  describe_call(header, task);
  header->awaited_fd = header->arguments[0];
  if (takes_descriptor(header->system_call)) header->flags |= CAPTURE_HAS_FD;
  if (task->__state == 0 && !carrier->off_cpu_since_ns) header->flags |= CAPTURE_NO_REGISTERS;
  /* If the pin ended meanwhile, the fields may be the next one's. */
  return closing || __sync_fetch_and_add(&carrier->sequence, 0) == sequence;
}

SEC("usdt")
int on_class_unload(struct pt_regs* context) {
  keep_on_task_stack(context);
  struct counters* counts = this_cpu_counters();
  if (counts && traced_pid_of(bpf_get_current_task_btf())) __sync_fetch_and_add(&counts->classes_unloaded, 1);
  return 0;
}
