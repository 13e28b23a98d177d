/* Waits that no probe announces: `blocked` on any runtime, and all waits of one without probes. One begins
 * when a carrier goes to sleep with a thread mounted. */
#pragma once

#include "bpf/core/descriptors.h"
#include "bpf/core/faults.h"

/* The kernel has a hook that runs in a task that has just woken, when we know whether its wait was long
 * enough to be worth copying. Without it, every wait is copied as it begins. */
const volatile __u8 copy_on_waking = false;

/* Where a new wait is put together, to spare the stack. Nothing interrupts a switch. */
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct wait);
} new_waits SEC(".maps");

/* The low bits of a carrier's `phase`; the rest count its changes. Whoever moves it out of WOKEN reports the
 * wait. */
enum {
  PHASE_NONE,
  PHASE_ASLEEP,
  PHASE_WAKING,
  PHASE_WOKEN, /* over, unless the carrier goes straight back to sleep in the same wait */
  PHASE_CLOSED,
  PHASE_MASK = 7
};

/* CPU time between two sleeps of one wait. Spinning, signal handlers and interrupts can take milliseconds,
 * but where only the gap tells two waits apart, it has to be short. */
enum { LONGEST_GAP_NS = 20 * 1000 * 1000, SHORT_GAP_NS = 1000 * 1000 };
/* Events are written in order, so one whose carrier gets no CPU, or was stopped, must not delay them for
 * long. */
enum { LONGEST_DOUBT_NS = 500 * 1000 * 1000 };

static __always_inline bool change_phase(struct carrier* carrier, __u64 seen, __u64 phase) {
  return __sync_val_compare_and_swap(&carrier->phase, seen, (seen | PHASE_MASK) + 1 + phase) == seen;
}

static __always_inline __u64 phase_of(struct carrier* carrier) { return *(volatile __u64*)&carrier->phase; }

static __always_inline void post_wait(const struct carrier* carrier) {
  entry_at(carrier->board_place)->sleep_kind = carrier->wait.kind;
  if (carrier->wait.kind <= KIND_BUSY && !carrier->wait.sleep.in_pin)
    post_hold(carrier, KIND_BLOCKED, carrier->wait.start_ns);
  entry_at(carrier->board_place)->awaited_fd = carrier->wait.fd;
}

/* The calls that sleep more than once are those on a descriptor, and those that wait for a disk. The kernel
 * counts the ends of reads and writes. Any other is over once its task has been in user mode. */
static __always_inline void identify_native_wait(struct wait* wait, const struct carrier* carrier,
                                                 const struct system_call* call, __u32 state) {
  struct task_struct* task = bpf_get_current_task_btf();
  const __u64 fault_address = call->number < 0 ? fault_address_of(carrier, task) : 0;
  __u64 which = carrier && !fault_address ? carrier->kernel_entries : fault_address;
  if (bpf_core_field_exists(task->ioac.syscr) && is_read_or_write(call->number))
    which = task->ioac.syscr + task->ioac.syscw;
  wait->sleep.identity = mix(mix(mix(wait->sleep.identity, call->number), call->registers.pc), which);
  wait->mapped_file = fault_address ? file_mapped_at(fault_address) : 0;
  wait->fd = descriptor_of(call, 1);
  wait->may_repeat = call->number < 0;
  wait->sleep.may_continue_previous = wait->fd >= 0 || (state & TASK_UNINTERRUPTIBLE);
  wait->sleep.may_sleep_again = wait->sleep.may_continue_previous || wait->sleep.call.site;
}

static __always_inline enum capture_kind monitor_event_of(__u32 operation) {
  return operation == OPERATION_MONITOR_ENTER ? KIND_MONITOR_ENTER : KIND_MONITOR_WAIT;
}

/* Returns whether any event is wanted for the wait. */
static __always_inline bool choose_kind(struct wait* wait) {
  const __u32 operation = wait->sleep.operation;
  const bool on_monitor = operation == OPERATION_MONITOR_ENTER || operation == OPERATION_MONITOR_WAIT;
  const bool as_monitor_event = on_monitor && is_wanted(monitor_event_of(operation));
  const enum capture_kind hold = hold_kind_of(operation, wait->sleep.on_loop);
  const bool as_hold = wait->sleep.on_carrier && is_wanted(hold);
  wait->kind = as_hold ? hold : monitor_event_of(operation);
  wait->also_monitor_event = as_hold && as_monitor_event;
  return as_hold || as_monitor_event;
}

/* Fills in `wait` for the current task, which is going to sleep. */
__noinline int describe_sleep(struct wait* wait, const struct carrier* carrier, __u32 state) {
  struct task_struct* task = bpf_get_current_task_btf();
  if (!wait) return 0;
  *wait = (struct wait){.slot = NO_SLOT, .fd = -1};
  classify_sleep(&wait->sleep, record_of(carrier), own_tid_in(carrier), layout_of(task), loop_of(carrier),
                 wants_monitor_events());
  /* With probes, a sleep in an announced pin is part of that. Without, it is what there is to sample. */
  wait->is_wanted = wait->sleep.operation && choose_kind(wait) && !(wait->sleep.in_pin && with_probes);
  wait->may_repeat = wait->sleep.operation == OPERATION_GLOBAL_LOCK;
  /* Sleeps for a disk or for one of the kernel's own locks are uninterruptible. */
  wait->is_like_pin =
      wait->sleep.on_loop && state & TASK_INTERRUPTIBLE && wait->sleep.operation != OPERATION_GLOBAL_LOCK;
  const struct system_call call = system_call_of(task);
  if (wait->sleep.operation == OPERATION_NATIVE) identify_native_wait(wait, carrier, &call, state);
  if (wait->sleep.is_told_by_call && wait->is_wanted) wait->call = hash_of_call(&call);
  return 0;
}

static __always_inline void describe_wait(struct capture_header* header, const struct carrier* carrier) {
  const struct wait* wait = &carrier->wait;
  header->subject = wait->sleep.subject;
  header->thread_id = wait->sleep.thread_id;
  header->operation = wait->sleep.operation;
  header->runtime = wait->sleep.runtime;
  header->kind = wait->kind;
  describe_carrier(header, carrier);
  header->flags |= wait->found_open * CAPTURE_LOWER_BOUND |
                   wait->also_monitor_event * CAPTURE_ALSO_MONITOR_EVENT |
                   wait->sleep.on_loop * CAPTURE_ON_LOOP;
}

static __always_inline void time_wait(struct capture_header* header, const struct wait* wait, __u64 end_ns,
                                      struct off_cpu_time total) {
  header->start_ns = wait->start_ns;
  header->end_ns = end_ns;
  split_duration(header, total.sleep_ns - wait->at_start.sleep_ns,
                 total.runqueue_ns - wait->at_start.runqueue_ns);
}

/* Returns the slot, which stays claimed, or NO_SLOT. */
static __always_inline __u32 begin_wait_capture(const struct carrier* carrier, struct task_struct* task) {
  const __u32 index = claim_slot(SLOT_OF_OPEN_EVENT);
  struct slot* slot = slot_at(index);
  if (!slot) return NO_SLOT;
  slot->header = (struct capture_header){};
  describe_wait(&slot->header, carrier);
  describe_call(&slot->header, task);
  if (carrier->wait.kind == KIND_BLOCKED)
    copy_kernel_side(index, slot, task, entry_at(carrier->board_place)->awaited_fd,
                     carrier->wait.mapped_file);
  return index;
}

/* For the current task. */
__noinline __u32 begin_own_wait_capture(void) {
  struct task_struct* task = bpf_get_current_task_btf();
  const struct carrier* carrier = find_carrier(task);
  return carrier ? begin_wait_capture(carrier, task) : NO_SLOT;
}

/* The user memory of the current task, whose wait or run the slot's header describes. */
static __always_inline void copy_current_thread(__u32 index) {
  const struct slot* slot = slot_at(index);
  if (!slot) return;
  if (slot->header.kind == KIND_BLOCKED) copy_text(index, slot->header.opened_path);
  struct task_struct* task = bpf_get_current_task_btf();
  copy_mounted(index, &slot->header, layout_of(task));
  if (slot->header.kind != KIND_PINNED) return;
  const __u64 frames = frames_with_descriptor(&slot->header, layout_of(task));
  if (frames) copy_descriptors_in_frames(index, frames);
  copy_pin_descriptor(index, find_carrier(task));
}

static __always_inline bool is_long(const struct wait* wait) {
  return wait->end_ns - wait->start_ns >= threshold_of(wait->is_like_pin ? KIND_PINNED : wait->kind);
}

/* A sleep in an announced pin is never an event of its own. */
static __always_inline bool is_event(const struct wait* wait) { return is_long(wait) && !wait->sleep.in_pin; }

__noinline int report_wait(const struct wait* wait, __u32 flags) {
  if (!wait) return 0;
  struct slot* slot = slot_at(wait->slot);
  const __u64 duration_ns = wait->end_ns - wait->start_ns;
  const __u64 weight_ns = is_long(wait) ? 0 : wait->weight_ns;
  bool sent = false;
  if (slot && (is_event(wait) || weight_ns)) {
    slot->header.flags |= flags;
    slot->header.weight_ns = weight_ns;
    time_wait(&slot->header, wait, wait->end_ns, wait->at_end);
    sent = output_slot(wait->slot);
  }
  if (slot) mark_slot(wait->slot, 0);
  if (!is_long(wait)) count_below_threshold(1, duration_ns, duration_ns);
  if (is_event(wait) && !sent) {
    count_lost();
    if (wait->also_monitor_event) count_lost();
  }
  if (wait->kind <= KIND_BLOCKED)
    __sync_fetch_and_add(&entry_at(wait->board_place)->ended_ns[wait->kind == KIND_BLOCKED], duration_ns);
  return 0;
}

/* Reports a wait that is over, unless someone else just has. */
static __noinline void settle_wait(struct carrier* carrier, __u64 phase) {
  if ((phase & PHASE_MASK) != PHASE_WOKEN) return;
  const struct wait wait = carrier->wait;
  if (!change_phase(carrier, phase, PHASE_NONE)) return;
  report_wait(&wait, 0);
  __sync_val_compare_and_swap(&entry_at(carrier->board_place)->since_ns[KIND_BLOCKED], wait.start_ns, 0);
}

/* Both clocks must say so, since each can overstate: ours by time that a hypervisor took, and the
 * scheduler's by our own copying. */
static __always_inline bool has_run_since_waking(const struct carrier* carrier, struct task_struct* task,
                                                 struct off_cpu_time total, __u64 now_ns) {
  const struct wait* wait = &carrier->wait;
  const __s64 on_cpu_ns = now_ns - wait->end_ns - (total.sleep_ns - wait->at_end.sleep_ns) -
                          (total.runqueue_ns - wait->at_end.runqueue_ns);
  const __s64 executed_ns = task->se.sum_exec_runtime - carrier->executed_ns;
  __s64 gap_ns = wait->may_repeat ? SHORT_GAP_NS : LONGEST_GAP_NS;
  if (wait->sleep.call.site) gap_ns = larger(gap_ns, busy_threshold_ns);
  return on_cpu_ns >= gap_ns && executed_ns >= gap_ns;
}

/* Once a call into native code has become an event, its further sleeps belong to that. */
static __always_inline bool continues(const struct wait* last, const struct sleep* next) {
  const struct native_call *then = &last->sleep.call, *now = &next->call;
  return (next->may_continue_previous && last->sleep.identity == next->identity) ||
         (is_long(last) && now->site && then->site == now->site && then->state == now->state);
}

static __always_inline struct wait* new_wait(void) {
  const __u32 only = 0;
  return bpf_map_lookup_elem(&new_waits, &only);
}

static __always_inline void note_loop_sleep(struct carrier* carrier, const struct sleep* sleep) {
  join_pool(carrier, sleep->subject);
  if (sleep->on_carrier) return;
  entry_at(carrier->board_place)->is_idle = true;
  carrier->found_thread_id = 0;
}

enum sleep_outcome { SLEEP_IS_NO_EVENT, SLEEP_IS_EVENT, SLEEP_NEEDS_COPY };

/* For the current task, whose sleep `new_wait` describes. Returns a sleep_outcome. */
__noinline int thread_sleeps(struct carrier* carrier, __u64 now_ns) {
  struct wait* wait = new_wait();
  if (!wait || !carrier) return SLEEP_IS_NO_EVENT;
  if (wait->sleep.on_loop) note_loop_sleep(carrier, &wait->sleep);
  __u64 phase = phase_of(carrier);
  const struct wait* last = &carrier->wait;
  if ((phase & PHASE_MASK) == PHASE_WOKEN && wait->is_wanted && continues(last, &wait->sleep) &&
      !has_run_since_waking(carrier, bpf_get_current_task_btf(), carrier->total, now_ns) &&
      change_phase(carrier, phase, PHASE_ASLEEP)) {
    carrier->wait.sleep.call = wait->sleep.call;
    post_wait(carrier);
    if (last->slot != NO_SLOT) mark_slot(last->slot, SLOT_OF_OPEN_EVENT);
    return SLEEP_IS_EVENT;
  }
  settle_wait(carrier, phase);
  phase = phase_of(carrier);
  if (!wait->is_wanted || draining || (phase & PHASE_MASK) != PHASE_NONE) return SLEEP_IS_NO_EVENT;

  wait->start_ns = now_ns;
  wait->at_start = carrier->total;
  wait->board_place = carrier->board_place;
  carrier->wait = *wait;
  carrier->waker.tid = 0;
  post_wait(carrier);
  change_phase(carrier, phase, PHASE_ASLEEP);
  /* The owner of a monitor, or the thread that initializes a class, can be seen only now. */
  const bool has_owner =
      wait->sleep.operation == OPERATION_MONITOR_ENTER || wait->sleep.operation == OPERATION_CLASS_INIT;
  return !copy_on_waking || has_owner ? SLEEP_NEEDS_COPY : SLEEP_IS_EVENT;
}

/* For the current task, whose last wait was a moment ago. If this one is just like it, none of its memory
 * needs reading. Another thread may be mounted by now, so which one it is, is left to the capture. */
static __always_inline bool repeat_wait(struct carrier* carrier, __u64 now_ns) {
  struct wait* wait = &carrier->wait;
  const __u64 phase = phase_of(carrier);
  if (!copy_on_waking || !wait->call || draining || (phase & PHASE_MASK) != PHASE_NONE) return false;
  const struct system_call call = system_call_of(bpf_get_current_task_btf());
  if (hash_of_call(&call) != wait->call) return false;
  wait->sleep.thread_id = wait->end_ns = wait->weight_ns = 0;
  wait->start_ns = now_ns;
  wait->at_start = carrier->total;
  wait->slot = NO_SLOT;
  post_wait(carrier);
  change_phase(carrier, phase, PHASE_ASLEEP);
  return true;
}

/* It takes a while to be sure that a wait is over, and the process may exit meanwhile. */
static __always_inline void send_for_names(struct wait* wait, struct slot* slot) {
  if (!names_need_live_process(wait->sleep.runtime) || !wait->sleep.may_sleep_again || wait->sent_for_names ||
      !is_long(wait))
    return;
  wait->sent_for_names = true;
  slot->header.flags |= CAPTURE_FOR_NAMES;
  output_slot(wait->slot);
  slot->header.flags &= ~CAPTURE_FOR_NAMES;
}

static __always_inline void capture_wait(struct carrier* carrier, struct task_struct* task, bool resumed) {
  struct wait* wait = &carrier->wait;
  /* A wait that was found open may have had an owner then. Without probes, userspace has kept a copy. */
  const bool copies = resumed && !(wait->found_open && wait->sleep.runtime != RUNTIME_WITH_PROBES);
  const bool begins = wait->slot == NO_SLOT && (resumed || wait->found_open);
  if (begins) wait->slot = resumed ? begin_own_wait_capture() : begin_wait_capture(carrier, task);
  struct slot* slot = slot_at(wait->slot);
  if (!slot) return;
  if (begins && copies) copy_current_thread(wait->slot);
  if (begins && !copies) slot->header.flags |= CAPTURE_NO_COPY;
  if (wait->kind == KIND_BLOCKED) kernel_side_of(slot)->waker = carrier->waker;
  if (wait->sleep.operation == OPERATION_MONITOR_ENTER && carrier->waker.tid && !wait->has_releaser)
    wait->has_releaser = copy_releaser(wait->slot, &carrier->waker);
  send_for_names(wait, slot);
  mark_slot(wait->slot, wait->end_ns);
  const __u64 now_ns = bpf_ktime_get_ns();
  if (!is_long(wait)) pay_for_sample(now_ns - wait->end_ns);
  wait->end_ns = now_ns;
}

/* `resumed` is for the hook of `copy_on_waking`, where the task is the current one. It is a constant, so the
 * other hooks are spared the stack that copying takes. */
static __always_inline void thread_wakes(struct carrier* carrier, struct task_struct* task, bool resumed) {
  const __u64 asleep = phase_of(carrier);
  if ((asleep & PHASE_MASK) != PHASE_ASLEEP || !change_phase(carrier, asleep, PHASE_WAKING)) return;
  const __u64 waking = (asleep | PHASE_MASK) + 1 + PHASE_WAKING;
  struct wait* wait = &carrier->wait;
  const __u64 drawn_until_ns = wait->end_ns ?: wait->start_ns;
  wait->end_ns = larger(carrier->arrived_ns, drawn_until_ns);
  wait->at_end = carrier->total;
  carrier->executed_ns = task->se.sum_exec_runtime;
  if (!is_long(wait) && !wait->found_open)
    wait->weight_ns += draw_sample(wait->end_ns - drawn_until_ns, wait->end_ns);
  if (!is_event(wait)) post_hold(carrier, KIND_BLOCKED, 0);
  if (is_event(wait) || wait->weight_ns) capture_wait(carrier, task, resumed);
  if (resumed && wait->sleep.call.site && is_long(wait)) identify_call_again(&wait->sleep, layout_of(task));
  const bool killed = is_being_killed(task);
  if (wait->sleep.may_sleep_again && !killed && change_phase(carrier, waking, PHASE_WOKEN)) return;
  report_wait(wait, killed ? CAPTURE_ONGOING | CAPTURE_LAST : 0);
  post_hold(carrier, KIND_BLOCKED, 0);
  change_phase(carrier, waking, PHASE_NONE);
}

/* Whether the carrier is still in the sleep during which userspace read it. Without probes it is not
 * watched before that, so userspace gives its count of sleeps. */
static __always_inline bool is_in_found_sleep(const struct carrier* carrier, const struct carrier_seed* found,
                                              struct task_struct* task) {
  const __u64 since_ns = *(volatile const __u64*)&carrier->off_cpu_since_ns;
  if (found->runtime != RUNTIME_WITH_PROBES)
    return since_ns && *(volatile unsigned long*)&task->nvcsw == found->sleeps;
  return since_ns == carrier->watched_since_ns;
}

static __always_inline void register_open_wait(struct carrier* carrier, const struct carrier_seed* found,
                                               struct task_struct* task) {
  struct wait* wait = &carrier->wait;
  const enum capture_kind kind = hold_kind_of(found->operation, found->role == ROLE_LOOP);
  if (!found->operation || !is_wanted(kind) || !is_own_sleep(task, task->__state) ||
      !is_in_found_sleep(carrier, found, task) || !change_phase(carrier, 0, PHASE_WAKING))
    return;
  const struct system_call call = system_call_of(task);
  const __u64 before_ns = smaller(least_time_asleep(task), bpf_ktime_get_ns() - 1);
  const __u64 start_ns = smaller(bpf_ktime_get_ns() - before_ns, carrier->watched_since_ns);
  *wait = (struct wait){.start_ns = start_ns,
                        .at_start = {.sleep_ns = start_ns - carrier->watched_since_ns},
                        .slot = NO_SLOT,
                        .fd = takes_descriptor(call.number) ? (__s32)call.argument : -1,
                        .board_place = carrier->board_place,
                        .kind = kind,
                        .found_open = true};
  wait->sleep = (struct sleep){
      .subject = found->subject,
      .thread_id = found->thread_id,
      .identity = found->identity,
      .operation = found->operation,
      .runtime = found->runtime,
      .on_carrier = true,
      .on_loop = found->role == ROLE_LOOP,
      .may_sleep_again = found->operation > OPERATION_PARK && found->operation < OPERATION_NATIVE};
  post_wait(carrier);
  change_phase(carrier, phase_of(carrier), PHASE_ASLEEP);
  /* If it woke meanwhile, its hook found no wait to end. */
  const __u64 phase = phase_of(carrier);
  if (!is_in_found_sleep(carrier, found, task) && (phase & PHASE_MASK) == PHASE_ASLEEP &&
      change_phase(carrier, phase, PHASE_NONE))
    post_hold(carrier, KIND_BLOCKED, 0);
}

/* Settles a wait that is over, and returns whether there is an open one, which it then describes. */
static __always_inline bool scan_wait(struct capture_header* header, struct carrier* carrier,
                                      struct task_struct* task, bool closing) {
  const __u64 phase = closing ? __sync_lock_test_and_set(&carrier->phase, PHASE_CLOSED) : phase_of(carrier);
  const struct off_cpu_time total = off_cpu_now(carrier, task, header->end_ns);
  if ((phase & PHASE_MASK) == PHASE_WOKEN) {
    if (closing) report_wait(&carrier->wait, 0);
    const bool over = has_run_since_waking(carrier, task, total, header->end_ns) ||
                      (__s64)(header->end_ns - carrier->wait.end_ns) >= LONGEST_DOUBT_NS;
    if (!closing && over) settle_wait(carrier, phase);
  }
  if ((phase & PHASE_MASK) != PHASE_ASLEEP || carrier->wait.sleep.in_pin) return false;
  header->sequence = task->nvcsw;
  describe_wait(header, carrier);
  describe_call(header, task);
  time_wait(header, &carrier->wait, larger(header->end_ns, carrier->wait.start_ns), total);
  return closing || phase_of(carrier) == phase;
}
