/* The kernel's hooks, which every runtime shares. */
#pragma once

#include <linux/bpf_perf_event.h>

#include "bpf/core/pins.h"
#include "bpf/core/runs.h"

/* For the current task, which is no carrier so far. */
static __always_inline bool may_become_carrier(struct task_struct* task) {
  if (!WITH_LAYOUTS || still_carries_nothing()) return false;
  const struct process_layout* layout = layout_of(task);
  return layout && (wants_monitor_events() || !surely_carries_nothing(layout));
}

/* For the current task. The short way, for a sleep that goes on with a run and needs no stack: one in an
 * announced pin of that mount, or one like the last. Returns whether it was such. */
static __always_inline bool sleeps_as_before(struct carrier* carrier, __u64 pinned_mount, __u64 now_ns) {
  const struct run* run = &carrier->run;
  const bool is_same =
      pinned_mount ? pinned_mount == run->mounted.identity : WITH_LAYOUTS && was_just_checked(run, now_ns);
  const bool is_young = is_far_from_event(run, now_ns);
  if (!is_same || (!is_young && is_stack_due(run, true, work_of(run, carrier->total, now_ns), now_ns)))
    return false;
  if (pinned_mount) {
    const __s32 call = call_number_of(bpf_get_current_task_btf());
    if (call < 0 || (carrier->phase & PHASE_MASK) != PHASE_NONE) return false;
    if (!is_futex(call)) note_pin_descriptor(carrier);
  } else if (!repeat_wait(carrier, now_ns)) {
    return false;
  }
  if (is_young && !is_in_long_wait(carrier, now_ns)) {
    carrier->run_sleep = RUN_WAITS;
  } else {
    run_waits(carrier, now_ns);
  }
  return true;
}

/* For the current task, whose memory is still the one that can be read. `carrier` and `now_ns` are 0 unless
 * it is known as one. Returns whether it has taken long enough for the clock to be read again. */
static __always_inline bool on_sleep(struct task_struct* task, struct carrier* carrier, __u32 state,
                                     __u64 now_ns) {
  struct wait* wait = new_wait();
  if (!wait) return false;
  describe_sleep(wait, carrier, state);
  const bool is_wait = wait->sleep.operation && wait->sleep.on_carrier;
  bool is_slow = !carrier;
  if (!carrier) {
    if (!wait->is_wanted && !wait->sleep.on_loop && !(is_wait && is_wanted(KIND_LONG_TURN))) return false;
    carrier = watch_carrier(task, 0, false);
    if (!carrier) return false;
    now_ns = bpf_ktime_get_ns();
  }
  const int sleep = thread_sleeps(carrier, now_ns);
  if (wait->sleep.in_pin) note_pin_descriptor(carrier);
  if (sleep != SLEEP_IS_NO_EVENT && carrier->wait.mapped_file)
    carrier->fault_address = fault_address_of(carrier, task); /* for further sleeps, on any CPU */
  if (sleep == SLEEP_NEEDS_COPY) {
    carrier->wait.slot = begin_own_wait_capture();
    copy_current_thread(carrier->wait.slot);
    is_slow = true;
  }
  if (!wants_runs() || !(is_wait || carrier->run.mounted.identity)) return is_slow;
  const bool is_same = is_wait && was_just_checked(&carrier->run, now_ns) &&
                       carrier->run.mounted.thread_id == wait->sleep.thread_id && is_in_system_call(task);
  if (!(is_same ? run_waits(carrier, now_ns) : run_sleeps(carrier, is_wait, now_ns))) return is_slow;
  /* With interrupts off, the kernel looks up only one mapping. */
  const __u32 index = begin_run_stack(true, wait->mapped_file, carrier->run_sleep == RUN_WAITS ? wait : NULL);
  copy_current_thread(index);
  send_run_stack(index);
  return true;
}

static __always_inline void on_arrival(struct carrier* carrier, __u64 now_ns) {
  if (carrier->run.mounted.identity || carrier->paused_ns) run_wakes(carrier, now_ns);
  end_off_cpu_time(carrier, now_ns);
  withdraw_young_pin(carrier, now_ns);
  entry_at(carrier->board_place)->is_idle = false;
}

/* For the current task. Some kernels leave a switch untraced now and then. Unless the next hook makes up for
 * it, two sleeps become one. */
__noinline int catch_up(struct carrier* carrier) {
  if (!carrier) return 0;
  if (carrier->off_cpu_since_ns) on_arrival(carrier, bpf_ktime_get_ns());
  if (!copy_on_waking) thread_wakes(carrier, bpf_get_current_task_btf(), false);
  return 0;
}

/* Without that, the state may be a moment too new: a task that is woken as it leaves counts as preempted. */
const volatile __u8 switch_has_state = true;

SEC("tp_btf/sched_switch")
int on_switch(__u64* context) {
  struct task_struct* previous = (struct task_struct*)context[1];
  struct task_struct* next = (struct task_struct*)context[2];
  const bool preempted = (__u8)context[0];
  const __u32 state = preempted ? 0 : switch_has_state ? *(volatile __u64*)&context[3] : previous->__state;
  struct carrier* leaving = find_carrier(previous);
  __u64 now_ns = 0;
  bool sleeps = (leaving || may_have_layout(previous)) && is_own_sleep(previous, state);
  if (leaving) {
    if (leaving->off_cpu_since_ns || !copy_on_waking) catch_up(leaving);
    now_ns = bpf_ktime_get_ns();
    leaving->kernel_entries += has_left_kernel(previous, leaving->flags_on_arrival);
    leaving->flags_on_arrival = ~0ULL; /* should the arrival go untraced */
    leaving->run_sleep = RUN_IS_PAUSED;
    const __u64 pinned_mount = with_probes ? notice_pin(leaving, now_ns, state != 0) : 0;
    sleeps = sleeps && !sleeps_as_before(leaving, pinned_mount, now_ns);
  }
  if (sleeps && (leaving || may_become_carrier(previous)) && on_sleep(previous, leaving, state, now_ns)) {
    leaving = find_carrier(previous);
    now_ns = bpf_ktime_get_ns();
  }
  if (leaving) {
    leaving->asleep = state != 0;
    leaving->off_cpu_since_ns = now_ns;
  }
  struct carrier* arriving = find_carrier(next);
  if (arriving) {
    arriving->flags_on_arrival = next->thread_info.flags;
    on_arrival(arriving, now_ns ?: bpf_ktime_get_ns());
    if (!copy_on_waking) thread_wakes(arriving, next, false);
  }
  return 0;
}

/* Linux 6.16 and later. */
SEC("raw_tp/sched_exit_tp")
int on_resumed(__u64* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  if (!carrier) return 0;
  if (carrier->off_cpu_since_ns) catch_up(carrier);
  thread_wakes(carrier, task, true);
  return 0;
}

SEC("perf_event")
int on_tick(struct bpf_perf_event_data* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  if (!carrier && !layout_of(task)) return 0;
  catch_up(carrier);
  if (with_probes && carrier) {
    const __u64 now_ns = bpf_ktime_get_ns();
    notice_pin(carrier, now_ns, false);
    withdraw_young_pin(carrier, now_ns);
  }
  const bool in_kernel = is_kernel_address(PT_REGS_IP(&context->regs));
  if (!wants_runs() || !run_ticks(in_kernel)) return 0;
  const __u32 index = begin_run_stack(in_kernel, 0, NULL);
  copy_current_thread(index);
  send_run_stack(index);
  return 0;
}

SEC("tp_btf/sched_waking")
int on_waking(__u64* context) {
  struct carrier* carrier = find_carrier((struct task_struct*)context[0]);
  if (!carrier) return 0;
  carrier->woken_ns = bpf_ktime_get_ns();
  const struct wait* wait = &carrier->wait;
  if ((carrier->phase & PHASE_MASK) != PHASE_ASLEEP || carrier->woken_ns - wait->start_ns < threshold_ns / 2)
    return 0;
  const bool first_release = wait->sleep.operation == OPERATION_MONITOR_ENTER && !carrier->waker.tid;
  if (wait->kind == KIND_BLOCKED || first_release) note_waker(&carrier->waker);
  return 0;
}

SEC("tp_btf/page_fault_user")
int on_page_fault(__u64* context) {
  note_fault(bpf_get_current_task_btf(), context[0]);
  return 0;
}

/* For the current task, which has no open pin. */
static __always_inline void retire_carrier(struct carrier* carrier, struct task_struct* task) {
  settle_wait(carrier, phase_of(carrier));
  decide_pause(carrier, false);
  end_run(carrier, 0, 0);
  __sync_fetch_and_and(tid_word(task), ~tid_bit(task));
  leave_board(carrier);
}

/* For two hooks, since most of the work is the same and each program adds to the time that loading takes. The
 * first argument of signal_deliver is a signal, and that of sched_process_exit a task.
 *
 * When a process exits, crashes or calls exec, its other threads get SIGKILL, with their memory still there.
 * At the exit of the thread that did so, its memory may be gone. */
SEC("raw_tp")
int on_end(__u64* context) {
  const bool exits = is_kernel_address(context[0]);
  struct task_struct* task = bpf_get_current_task_btf();
  if (!exits && (int)context[0] != SIGKILL) return 0;
  struct counters* counts = has_started_scheduler(layout_of(task)) ? this_cpu_counters() : NULL;
  if (counts) counts->saw_scheduler = true;
  struct carrier* carrier = find_carrier(task);
  if (!carrier) return 0;
  catch_up(carrier);
  close_last_pin();
  if (exits) {
    retire_carrier(carrier, task);
  } else {
    end_last_run();
  }
  return 0;
}

/* The memory is the new program's by now, and a thread that was not the leader has taken the leader's tid. */
SEC("tp_btf/sched_process_exec")
int on_exec(__u64* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  if (WITH_LAYOUTS) bpf_task_storage_delete(&layouts, task);
  struct carrier* carrier = bpf_task_storage_get(&carriers, task, NULL, 0);
  if (!carrier) return 0;
  __sync_fetch_and_or(tid_word(task), tid_bit(task));
  lose_pin(carrier, SEQUENCE_CLOSED);
  retire_carrier(carrier, task);
  bpf_task_storage_delete(&carriers, task);
  return 0;
}
