/* A run is the time for which one mount keeps its carrier with no wait that is an event. It is `busy` if it
 * computes, which a timer finds, and a `long_turn` if it mostly sleeps. */
#pragma once

#include "bpf/core/pins.h"
#include "bpf/core/sleeps.h"

/* A run that is no event yet does not outlast a longer page fault, or a pause of its runtime's. */
enum { LONGEST_PAUSE_NS = 20 * 1000 * 1000 };
enum { LONGEST_SAMPLE_GAP_NS = 200 * 1000 * 1000 };

static __always_inline bool wants_runs(void) { return is_wanted(KIND_BUSY) || is_wanted(KIND_LONG_TURN); }

static __always_inline void find_own_mounted(struct mounted* mounted, const struct carrier* carrier) {
  find_mounted(mounted, record_of(carrier), own_tid_in(carrier), layout_of(bpf_get_current_task_btf()),
               loop_of(carrier));
}

static __always_inline bool is_same_mount(const struct mounted* then, const struct mounted* now) {
  return then->identity && now->identity && then->thread_id == now->thread_id &&
         (then->identity == now->identity || then->collections != now->collections);
}

/* The thread's own doing: its time on a CPU and in page faults, but not the wait for a CPU. */
static __always_inline __u64 work_of(const struct run* run, struct off_cpu_time total, __u64 now_ns) {
  const __s64 work_ns = now_ns - run->start_ns - (total.sleep_ns - run->at_start.sleep_ns) -
                        (total.runqueue_ns - run->at_start.runqueue_ns) + run->fault_wait_ns;
  return work_ns > 0 ? work_ns : 0;
}

/* Decides what kind of event the run is by now. Once it is one, it stays one. Returns its work. */
static __always_inline __u64 judge_run(struct carrier* carrier, __u64 now_ns) {
  struct run* run = &carrier->run;
  const __u64 work_ns = work_of(run, carrier->total, now_ns);
  if (is_wanted(KIND_LONG_TURN) && run->sleeps > 1 && run->waited_ns >= work_ns) {
    if (run->waited_ns + work_ns >= busy_threshold_ns) run->kind = KIND_LONG_TURN;
  } else if (is_wanted(KIND_BUSY) && work_ns >= busy_threshold_ns) {
    run->kind = KIND_BUSY;
  }
  return work_ns;
}

/* Whether the carrier is in a pin or a wait that is an event of its own. */
static __always_inline bool is_in_long_wait(const struct carrier* carrier, __u64 now_ns) {
  const struct wait* wait = &carrier->wait;
  if (is_open(carrier->sequence))
    return now_ns - pin_start_ns(carrier, carrier->sequence) >= threshold_of(KIND_PINNED);
  return (carrier->phase & PHASE_MASK) == PHASE_ASLEEP && now_ns - wait->start_ns >= threshold_of(wait->kind);
}

/* The header's end is set, and `total` is as of that end. */
static __always_inline void describe_run(struct capture_header* header, const struct carrier* carrier,
                                         struct off_cpu_time total) {
  const struct run* run = &carrier->run;
  header->start_ns = smaller(run->start_ns, header->end_ns);
  split_duration(header, total.sleep_ns - run->at_start.sleep_ns,
                 total.runqueue_ns - run->at_start.runqueue_ns);
  const __u64 on_cpu_ns = header->end_ns - header->start_ns - header->sleep_ns - header->runqueue_ns;
  header->kernel_cpu_ns = smaller(on_cpu_ns / larger(run->ticks, 1) * run->kernel_ticks, on_cpu_ns);
  header->fault_wait_ns = smaller(run->fault_wait_ns, header->sleep_ns);
  header->sequence = run->sleeps;
  header->subject = run->mounted.subject;
  header->thread_id = run->mounted.thread_id;
  header->runtime = run->mounted.runtime;
  header->kind = run->kind;
  header->operation = OPERATION_NATIVE;
  header->flags |= run->found_open * CAPTURE_LOWER_BOUND | run->mounted.on_loop * CAPTURE_ON_LOOP;
  __builtin_memcpy(header->task_name, run->task_name, sizeof header->task_name);
  describe_carrier(header, carrier);
}

/* Returns the slot, or NO_SLOT. The carrier's totals are as of `end_ns`, which is now if it is 0. */
__noinline __u32 begin_run_capture(const struct carrier* carrier, __u32 flags, __u64 end_ns) {
  if (!carrier) return NO_SLOT;
  const __u32 index = claim_slot(end_ns ?: bpf_ktime_get_ns());
  struct slot* slot = slot_at(index);
  if (!slot) return NO_SLOT;
  slot->header = (struct capture_header){.end_ns = end_ns ?: bpf_ktime_get_ns(), .flags = flags};
  describe_run(&slot->header, carrier, carrier->total);
  return index;
}

__noinline int end_run(struct carrier* carrier, __u32 flags, __u64 end_ns) {
  if (!carrier || !__sync_lock_test_and_set(&carrier->run.mounted.identity, 0)) return 0;
  judge_run(carrier, end_ns ?: bpf_ktime_get_ns());
  if (!carrier->run.kind) return 0;
  const __u32 index = begin_run_capture(carrier, flags, end_ns);
  if (index == NO_SLOT) {
    count_lost();
  } else {
    send_slot(index);
  }
  post_hold(carrier, KIND_BUSY, 0);
  return 0;
}

/* A run that is an event ends where a long sleep begins, but that is known only later. Until then, the board
 * keeps later events from being written. */
static __always_inline void pause_run(struct carrier* carrier) {
  __sync_lock_test_and_set(&entry_at(carrier->board_place)->undecided_since_ns, bpf_ktime_get_ns());
  carrier->paused_ns = bpf_ktime_get_ns();
}

/* The carrier's totals do not include the sleep yet. */
static __always_inline void decide_pause(struct carrier* carrier, bool ends) {
  uint64_t* undecided_ns = &entry_at(carrier->board_place)->undecided_since_ns;
  const __u64 posted_ns = *(volatile uint64_t*)undecided_ns;
  const __u64 paused_ns = __sync_lock_test_and_set(&carrier->paused_ns, 0);
  if (!paused_ns) return;
  if (ends) end_run(carrier, 0, paused_ns);
  __sync_val_compare_and_swap(undecided_ns, posted_ns, 0);
}

/* For the current task. */
static __always_inline void begin_run(struct carrier* carrier, const struct mounted* mounted, __u64 now_ns) {
  struct run* run = &carrier->run;
  const bool found_open = carrier->found_thread_id && carrier->found_thread_id == mounted->thread_id;
  carrier->found_thread_id = 0;
  if (!mounted->identity || draining) return;
  if (mounted->on_loop) join_pool(carrier, mounted->subject);
  *run = (struct run){.start_ns = now_ns, .at_start = carrier->total, .found_open = found_open};
  run->seen_ns = run->checked_ns = now_ns;
  bpf_get_current_comm(run->task_name, sizeof run->task_name);
  asm volatile("" ::: "memory"); /* a scan goes by the identity */
  run->mounted = *mounted;
}

/* For a thread that userspace found mounted. A tick may have got there first, and made the carrier known. */
static __always_inline void register_open_run(struct carrier* carrier, __u64 thread_id) {
  struct run* run = &carrier->run;
  if (!run->start_ns) carrier->found_thread_id = thread_id;
  const __u64 start_ns = *(volatile __u64*)&run->start_ns;
  if (start_ns - carrier->watched_since_ns < tick_ns && run->mounted.thread_id == thread_id)
    run->found_open = true;
}

/* For the current task. Returns whether its run goes on. */
static __always_inline bool follow_mount(struct run* run, const struct mounted* now) {
  const __u64 identity = run->mounted.identity;
  if (!is_same_mount(&run->mounted, now) ||
      __sync_val_compare_and_swap(&run->mounted.identity, identity, now->identity) != identity)
    return false;
  run->mounted.collections = now->collections;
  return true;
}

/* Then there is nothing to judge, and no stack is due in a wait. */
static __always_inline bool is_far_from_event(const struct run* run, __u64 now_ns) {
  return now_ns - run->start_ns + threshold_ns < busy_threshold_ns / 2;
}

/* Most runs end long before the threshold, and need no stack. */
static __always_inline bool is_stack_due(const struct run* run, bool in_wait, __u64 work_ns, __u64 now_ns) {
  const __u64 held_ns = work_ns + run->waited_ns;
  const bool is_near =
      in_wait ? is_wanted(KIND_LONG_TURN) && run->sleeps && held_ns + threshold_ns >= busy_threshold_ns / 2
              : is_wanted(KIND_BUSY) && work_ns >= busy_threshold_ns / 4;
  return is_near && now_ns >= run->next_stack_ns[in_wait];
}

/* Returns whether its stack is due. */
static __always_inline bool run_goes_on(struct carrier* carrier, bool in_wait, __u64 now_ns) {
  struct run* run = &carrier->run;
  const __u64 work_ns = judge_run(carrier, now_ns);
  if (run->kind) post_hold(carrier, KIND_BUSY, run->start_ns);
  if (!is_stack_due(run, in_wait, work_ns, now_ns)) return false;
  run->next_stack_ns[in_wait] = now_ns + smaller((work_ns + run->waited_ns) / 32, LONGEST_SAMPLE_GAP_NS);
  return true;
}

/* For the current task. Returns the slot, to which the thread is yet to be copied, or NO_SLOT. `wait` is what
 * it is going to sleep in, or null. */
__noinline __u32 begin_run_stack(int in_kernel, __u64 mapped_file, const struct wait* wait) {
  struct task_struct* task = bpf_get_current_task_btf();
  const struct carrier* carrier = find_carrier(task);
  const __u32 index = begin_run_capture(carrier, CAPTURE_FOR_RUN, 0);
  struct slot* slot = slot_at(index);
  if (!slot) return NO_SLOT;
  describe_call(&slot->header, task);
  slot->header.interpreter_position = interpreter_position_of(task);
  slot->header.kind = KIND_BUSY;
  if (wait) {
    slot->header.operation = wait->sleep.operation;
    slot->header.kind = hold_kind_of(wait->sleep.operation, wait->sleep.on_loop);
  }
  if (in_kernel && slot->header.kind != KIND_PINNED)
    copy_kernel_side(index, slot, task, wait ? wait->fd : -1, mapped_file);
  return index;
}

/* A stack that finds no room is no lost event. */
static __always_inline void send_run_stack(__u32 index) {
  if (index == NO_SLOT) return;
  output_slot(index);
  mark_slot(index, 0);
}

/* Ticks that never came mean that a hypervisor had taken the CPU. That is a wait for one, like any other. */
static __always_inline void count_stolen_time(struct carrier* carrier, __u64 now_ns) {
  enum { MOST_TICKS_APART = 3 };
  const __u64 gap_ns = now_ns - carrier->run.seen_ns;
  if (gap_ns > MOST_TICKS_APART * tick_ns) carrier->total.runqueue_ns += gap_ns - tick_ns;
  carrier->run.seen_ns = now_ns;
}

/* For the current task. Returns whether its stack is due. */
__noinline int run_ticks(int in_kernel) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  struct mounted now = {};
  find_own_mounted(&now, carrier);
  if (!carrier && now.identity) carrier = watch_carrier(task, 0, false);
  if (!carrier) return false;
  struct run* run = &carrier->run;
  const __u64 now_ns = bpf_ktime_get_ns();
  if (run->mounted.identity) count_stolen_time(carrier, now_ns);
  if (!is_in_long_wait(carrier, now_ns) && follow_mount(run, &now)) {
    run->ticks++;
    run->kernel_ticks += in_kernel != 0;
    return run_goes_on(carrier, false, now_ns);
  }
  end_run(carrier, 0, 0);
  if (!now.in_pin) begin_run(carrier, &now, bpf_ktime_get_ns());
  return false;
}

/* Telling mounts apart costs as much as all else in a sleep, so a thread that sleeps in quick succession is
 * taken to be still mounted. The next comparison puts that right, and the run is wrong by little more than
 * one sleep.
 */
static __always_inline bool was_just_checked(const struct run* run, __u64 now_ns) {
  enum { RECENT_NS = 500 * 1000 };
  return run->mounted.identity && now_ns - run->checked_ns < RECENT_NS;
}

/* For the current task, which is going to sleep in a wait of its run's. Returns whether its stack is due. */
__noinline int run_waits(struct carrier* carrier, __u64 now_ns) {
  if (!carrier) return false;
  if (is_in_long_wait(carrier, now_ns)) return end_run(carrier, 0, 0);
  carrier->run_sleep = RUN_WAITS;
  const bool is_due = run_goes_on(carrier, true, now_ns);
  if (carrier->run.kind) pause_run(carrier);
  return is_due;
}

/* The same, when it is yet to be seen what is mounted. `is_wait` is false if its runtime found no wait in the
 * sleep. */
__noinline int run_sleeps(struct carrier* carrier, int is_wait, __u64 now_ns) {
  if (!carrier) return false;
  struct mounted now = {};
  find_own_mounted(&now, carrier);
  const bool same = follow_mount(&carrier->run, &now);
  carrier->run.checked_ns = now_ns;
  if (!same) end_run(carrier, 0, 0);
  carrier->run_sleep = RUN_IS_PAUSED;
  if (now.identity && !is_in_system_call(bpf_get_current_task_btf())) {
    carrier->run_sleep = RUN_FAULTS;
    return same && run_goes_on(carrier, false, now_ns);
  }
  /* A pause for a collection is no reason to cut a run in two. */
  if (pauses_its_threads(now.runtime) && !is_wait) return false;
  if (same) return run_waits(carrier, now_ns);
  if (is_in_long_wait(carrier, now_ns)) return false;
  carrier->run_sleep = RUN_WAITS;
  if (is_wanted(KIND_LONG_TURN)) begin_run(carrier, &now, now_ns);
  return false;
}

/* For the current task, which is being killed. */
__noinline int end_last_run(void) {
  struct carrier* carrier = find_carrier(bpf_get_current_task_btf());
  struct mounted now = {};
  if (!carrier) return 0;
  find_own_mounted(&now, carrier);
  return end_run(carrier, is_same_mount(&carrier->run.mounted, &now) ? CAPTURE_ONGOING | CAPTURE_LAST : 0, 0);
}

/* For a carrier that is on a CPU again, and whose totals do not include its sleep yet. */
__noinline int run_wakes(struct carrier* carrier, __u64 now_ns) {
  if (!carrier) return 0;
  struct run* run = &carrier->run;
  const __u64 slept_ns = off_cpu_until(carrier, carrier->woken_ns, now_ns).sleep_ns - carrier->total.sleep_ns;
  const __u32 run_sleep = carrier->run_sleep;
  carrier->run_sleep = RUN_IS_PAUSED;
  run->seen_ns = now_ns;
  if (run_sleep == RUN_WAITS) {
    const bool is_long = slept_ns >= threshold_ns || is_in_long_wait(carrier, now_ns);
    decide_pause(carrier, is_long);
    if (is_long) {
      run->mounted.identity = 0;
    } else {
      run->sleeps++;
      run->waited_ns += slept_ns;
    }
    return 0;
  }
  if (run_sleep == RUN_FAULTS) run->fault_wait_ns += slept_ns;
  const __u64 work_ns = work_of(run, carrier->total, carrier->off_cpu_since_ns);
  if (slept_ns && slept_ns >= smaller(threshold_ns, LONGEST_PAUSE_NS) && !run->kind &&
      work_ns < busy_threshold_ns)
    run->mounted.identity = 0;
  return 0;
}

/* Returns whether the carrier is past the threshold, and then describes its run. */
static __always_inline bool scan_run(struct capture_header* header, struct carrier* carrier,
                                     struct task_struct* task, bool closing) {
  const __u64 paused_ns = *(volatile __u64*)&carrier->paused_ns;
  const __s64 pause_ns = header->end_ns - paused_ns;
  if (paused_ns && (pause_ns >= LONGEST_DOUBT_NS || (pause_ns >= (__s64)threshold_ns && task->__state != 0)))
    decide_pause(carrier, true);
  if (closing) decide_pause(carrier, false);
  __u64* identity = &carrier->run.mounted.identity;
  const __u64 start_ns = *(volatile __u64*)&carrier->run.start_ns;
  if (!(closing ? __sync_lock_test_and_set(identity, 0) : __sync_fetch_and_add(identity, 0))) return false;
  if (entry_at(carrier->board_place)->since_ns[KIND_BUSY] != start_ns) return false;
  describe_run(header, carrier, off_cpu_now(carrier, task, header->end_ns));
  return header->start_ns == start_ns;
}
