/* Waits of mounted virtual threads in an unmodified JVM. There is no probe: a wait begins when a carrier goes
 * to sleep, and the JVM's own memory says why. */
#pragma once

#include "carriers.h"
#include "hotspot_copy.h"

const volatile __u8 want_pinned = true;
const volatile __u8 want_blocked = true;
/* The kernel has a hook that runs in a task that has just woken, when we know whether its wait was long
 * enough to be worth copying. Without it, every wait is copied as it begins. */
const volatile __u8 copy_on_waking = false;

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct jvm_layout);
} jvms SEC(".maps");

__u64 jvm_pids[TID_WORDS];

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

/* A thread that loses the race for a monitor spins for far less than this before it sleeps again. */
enum { LONGEST_GAP_NS = 1000 * 1000 };
/* Events are written in order, so one whose carrier gets no CPU, or was stopped, must not hold them up for
 * long. */
enum { LONGEST_DOUBT_NS = 500 * 1000 * 1000 };

static __always_inline bool change_phase(struct carrier* carrier, __u64 seen, __u64 phase) {
  return __sync_val_compare_and_swap(&carrier->phase, seen, (seen | PHASE_MASK) + 1 + phase) == seen;
}

static __always_inline __u64 phase_of(struct carrier* carrier) { return *(volatile __u64*)&carrier->phase; }

static __always_inline struct jvm_layout* jvm_of(struct task_struct* task) {
  const __u32 pid = task->tgid;
  if (!(jvm_pids[pid / 64 % TID_WORDS] >> (pid % 64) & 1)) return NULL;
  return bpf_task_storage_get(&jvms, task->group_leader, NULL, 0);
}

static __always_inline __u64 mix(__u64 hash, __u64 value) {
  return (hash ^ value) * 0x9e3779b97f4a7c15ULL + 1;
}

/* Only some system calls sleep more than once: reads and writes, whose ends the kernel counts, and those that
 * wait for a disk. */
static __always_inline void identify_native_wait(struct java_wait* wait, const struct system_call* call,
                                                 __u32 state) {
  struct task_struct* task = bpf_get_current_task_btf();
  const bool counted = bpf_core_field_exists(task->ioac.syscr);
  wait->may_go_on = counted && (is_read_or_write(call->number) || (state & TASK_UNINTERRUPTIBLE));
  wait->identity = mix(mix(mix(wait->identity, call->number), call->argument), call->registers.pc);
  if (counted) wait->identity = mix(wait->identity, task->ioac.syscr + task->ioac.syscw);
}

/* Fills in `wait` for the current task, which is going to sleep. Returns whether this sleep could be a
 * further one of a wait that has had others. */
__noinline int look_at_sleep(const struct jvm_layout* layout, struct java_wait* wait, __u32 state) {
  if (!layout || !wait) return false;
  struct task_struct* task = bpf_get_current_task_btf();
  const __u64 thread = read_word(thread_pointer(task) + layout->thread_slot);
  if (!thread || !read_word(thread + layout->continuation_entry) ||
      read_word(thread) != layout->thread_vtable)
    return false;
  /* The JDK takes on the carrier's identity for some of its own locks. */
  wait->thread_id = read_word(follow_handle(NO_SLOT, layout, thread + layout->vthread) + layout->thread_id);
  if (wait->thread_id ==
      read_word(follow_handle(NO_SLOT, layout, thread + layout->thread_object) + layout->thread_id))
    return false;

  const __u64 parker = thread + layout->parker;
  const struct jvm_facts facts = {.pending_monitor = read_word(thread + layout->pending_monitor),
                                  .waiting_monitor = read_word(thread + layout->waiting_monitor),
                                  .awaited_class = read_word(parker + JVM_PARKER_TO_AWAITED_CLASS),
                                  .thread_state = read_word(thread + layout->thread_state),
                                  .parker_condition = read_word(parker + JVM_PARKER_TO_CONDITION)};
  const struct system_call call = system_call_of(task);
  const enum jvm_wait kind = jvm_classify(&facts);
  if (kind == JVM_NOT_WAITING || !(kind == JVM_NATIVE ? want_blocked : want_pinned)) return false;
  if (kind == JVM_PARK && call.argument == parker + JVM_PARKER_TO_MUTEX) return false; /* on its way out */
  wait->kind = kind;
  wait->java_thread = thread;
  wait->may_go_on = kind != JVM_PARK;
  wait->identity = mix(mix(kind, wait->thread_id), read_word(thread + layout->anchor));
  if (kind == JVM_NATIVE) identify_native_wait(wait, &call, state);
  if (kind == JVM_CLASS_INIT) wait->identity = mix(wait->identity, facts.awaited_class);
  if (kind == JVM_MONITOR_ENTER)
    wait->identity = mix(wait->identity, read_word(read_word(parker + JVM_PARKER_TO_STATISTICS)));
  /* Object.wait sleeps once in this state. Any further sleep is to take the monitor again. */
  if (kind == JVM_MONITOR_WAIT)
    return (__u32)read_word(read_word(thread + layout->os_thread) + layout->os_state) != JVM_OS_OBJECT_WAIT;
  return wait->may_go_on;
}

static __always_inline void describe_java_wait(struct capture_header* header, const struct java_wait* wait,
                                               struct task_struct* task) {
  const struct system_call call = system_call_of(task);
  header->subject = wait->java_thread;
  header->thread_id = wait->thread_id;
  header->registers = call.registers;
  header->system_call = call.number;
  header->operation = wait->kind;
  header->runtime = RUNTIME_HOTSPOT;
  header->kind = wait->kind == JVM_NATIVE ? KIND_BLOCKED : KIND_PINNED;
  header->pid = wait->pid;
  header->tid = wait->tid;
  if (wait->found_open) header->flags |= CAPTURE_LOWER_BOUND;
  BPF_CORE_READ_STR_INTO(&header->task_name, task, comm);
}

static __always_inline void time_java_wait(struct capture_header* header, const struct java_wait* wait,
                                           __u64 end_ns, struct off_cpu_time total) {
  header->start_ns = wait->start_ns;
  header->end_ns = end_ns;
  split_duration(header, total.sleep_ns - wait->at_start.sleep_ns,
                 total.runqueue_ns - wait->at_start.runqueue_ns);
}

/* Returns the slot, which stays claimed, or NO_SLOT. Userspace has its own copy of a wait that it found open.
 */
static __always_inline __u32 capture_java_wait(const struct java_wait* wait, struct task_struct* task) {
  const __u32 index = claim_slot(SLOT_HELD);
  struct slot* slot = slot_at(index);
  if (!slot) return NO_SLOT;
  slot->header = (struct capture_header){};
  describe_java_wait(&slot->header, wait, task);
  if (!wait->found_open) copy_java_wait(index, jvm_of(task));
  return index;
}

__noinline int report_java_wait(const struct java_wait* wait, __u32 flags) {
  if (!wait) return 0;
  struct slot* slot = slot_at(wait->slot);
  if (wait->end_ns - wait->start_ns < threshold_ns) {
    count_below_threshold(wait->end_ns - wait->start_ns);
    if (slot) mark_slot(wait->slot, 0);
  } else if (!slot) {
    count_lost();
  } else {
    slot->header.flags |= flags;
    time_java_wait(&slot->header, wait, wait->end_ns, wait->at_end);
    send_slot(wait->slot);
  }
  return 0;
}

/* Reports a wait that is over, unless someone else just has. */
static __noinline void settle_java_wait(struct carrier* carrier, __u64 phase) {
  const struct java_wait wait = carrier->java;
  if ((phase & PHASE_MASK) == PHASE_WOKEN && change_phase(carrier, phase, PHASE_NONE))
    report_java_wait(&wait, 0);
}

static __always_inline __u64 on_cpu_since_waking(const struct carrier* carrier, struct off_cpu_time total,
                                                 __u64 now_ns) {
  const struct java_wait* wait = &carrier->java;
  return now_ns - wait->end_ns - (total.sleep_ns - wait->at_end.sleep_ns) -
         (total.runqueue_ns - wait->at_end.runqueue_ns);
}

static __always_inline void open_java_wait(struct carrier* carrier, struct java_wait* wait, __u64 now_ns) {
  wait->pid = carrier->pid;
  wait->tid = carrier->tid;
  wait->start_ns = now_ns;
  wait->slot = NO_SLOT;
}

/* For the current task. */
__noinline int java_thread_sleeps(const struct jvm_layout* layout, __u32 state) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct java_wait wait = {};
  const bool may_be_further = look_at_sleep(layout, &wait, state);
  struct carrier* carrier = wait.kind != JVM_NOT_WAITING ? watch_carrier(task, 0, false) : find_carrier(task);
  if (!carrier) return 0;
  const __u64 now_ns = bpf_ktime_get_ns();
  __u64 phase = phase_of(carrier);
  const struct java_wait* last = &carrier->java;
  const bool same = last->identity ? last->identity == wait.identity
                                   : last->kind == wait.kind && last->thread_id == wait.thread_id;
  if ((phase & PHASE_MASK) == PHASE_WOKEN && may_be_further && same &&
      on_cpu_since_waking(carrier, carrier->total, now_ns) < LONGEST_GAP_NS &&
      change_phase(carrier, phase, PHASE_ASLEEP)) {
    carrier->java.identity = wait.identity;
    if (last->slot != NO_SLOT) mark_slot(last->slot, SLOT_HELD);
    return 0;
  }
  settle_java_wait(carrier, phase);
  phase = phase_of(carrier);
  if (wait.kind == JVM_NOT_WAITING || draining || (phase & PHASE_MASK) != PHASE_NONE) return 0;
  open_java_wait(carrier, &wait, now_ns);
  wait.at_start = carrier->total;
  /* Who holds a monitor or is initializing a class can be seen only now. */
  if (!copy_on_waking || wait.kind == JVM_MONITOR_ENTER || wait.kind == JVM_CLASS_INIT)
    wait.slot = capture_java_wait(&wait, task);
  carrier->java = wait;
  change_phase(carrier, phase, PHASE_ASLEEP);
  return 0;
}

/* It takes a while to be sure that a wait is over, and the JVM may exit meanwhile. */
static __always_inline void preview_java_wait(struct java_wait* wait) {
  struct slot* slot = slot_at(wait->slot);
  if (!slot || !wait->may_go_on || wait->previewed) return;
  wait->previewed = true;
  slot->header.flags |= CAPTURE_PREVIEW;
  output_slot(wait->slot);
  slot->header.flags &= ~CAPTURE_PREVIEW;
}

/* With `copy_on_waking`, the task is the current one. */
static __always_inline void java_thread_wakes(struct carrier* carrier, struct task_struct* task) {
  const __u64 asleep = phase_of(carrier);
  if ((asleep & PHASE_MASK) != PHASE_ASLEEP || !change_phase(carrier, asleep, PHASE_WAKING)) return;
  const __u64 waking = (asleep | PHASE_MASK) + 1 + PHASE_WAKING;
  struct java_wait* wait = &carrier->java;
  wait->end_ns = bpf_ktime_get_ns();
  wait->at_end = carrier->total;
  if (wait->end_ns - wait->start_ns >= threshold_ns) {
    if (wait->slot == NO_SLOT && (copy_on_waking || wait->found_open))
      wait->slot = capture_java_wait(wait, task);
    preview_java_wait(wait);
    if (wait->slot != NO_SLOT) mark_slot(wait->slot, wait->end_ns);
    wait->end_ns = bpf_ktime_get_ns();
  }
  const bool killed = is_being_killed(task);
  if (wait->may_go_on && !killed && change_phase(carrier, waking, PHASE_WOKEN)) return;
  report_java_wait(wait, killed ? CAPTURE_ONGOING | CAPTURE_LAST : 0);
  change_phase(carrier, waking, PHASE_NONE);
}

/* Linux 6.16 and later. */
SEC("tp_btf/sched_exit_tp")
int on_resumed(__u64* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  if (carrier) java_thread_wakes(carrier, task);
  return 0;
}

/* `found` has the task's count of sleeps from before userspace looked at it, so we know that this is that
 * sleep. */
static __always_inline void adopt_java_wait(struct carrier* carrier, const struct adoption* found,
                                            struct task_struct* task) {
  const bool wanted = found->operation == JVM_NATIVE ? want_blocked : want_pinned;
  if (!wanted || task->nvcsw != found->pin_sequence || task->__state == 0 ||
      !change_phase(carrier, 0, PHASE_WAKING))
    return;
  struct java_wait wait = {.java_thread = found->record,
                           .thread_id = found->thread_id,
                           .kind = found->operation,
                           .found_open = true};
  wait.may_go_on = wait.kind != JVM_PARK && wait.kind != JVM_NATIVE;
  open_java_wait(carrier, &wait, carrier->watched_since_ns);
  carrier->java = wait;
  change_phase(carrier, phase_of(carrier), PHASE_ASLEEP);
  /* If it woke meanwhile, its hook has passed it by. */
  const __u64 phase = phase_of(carrier);
  if ((task->nvcsw != found->pin_sequence || !carrier->off_cpu_since_ns) &&
      (phase & PHASE_MASK) == PHASE_ASLEEP)
    change_phase(carrier, phase, PHASE_NONE);
}

/* Settles a wait that is over, and returns whether there is an open one, which it then describes. */
static __always_inline bool scan_java_wait(struct capture_header* header, struct carrier* carrier,
                                           struct task_struct* task, bool closing) {
  const __u64 phase = closing ? __sync_lock_test_and_set(&carrier->phase, PHASE_CLOSED) : phase_of(carrier);
  const struct off_cpu_time total = off_cpu_now(carrier, task, header->end_ns);
  if ((phase & PHASE_MASK) == PHASE_WOKEN) {
    if (closing) report_java_wait(&carrier->java, 0);
    const bool over = (__s64)on_cpu_since_waking(carrier, total, header->end_ns) >= LONGEST_GAP_NS ||
                      (__s64)(header->end_ns - carrier->java.end_ns) >= LONGEST_DOUBT_NS;
    if (!closing && over) settle_java_wait(carrier, phase);
  }
  if ((phase & PHASE_MASK) != PHASE_ASLEEP) return false;
  header->sequence = task->nvcsw;
  describe_java_wait(header, &carrier->java, task);
  time_java_wait(header, &carrier->java, larger(header->end_ns, carrier->java.start_ns), total);
  return closing || phase_of(carrier) == phase;
}
