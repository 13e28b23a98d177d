/* The kernel scheduler's hooks, which every runtime shares. */
#pragma once

#include "green_pins.h"
#include "hotspot_waits.h"

SEC("tp_btf/sched_switch")
int on_switch(__u64* context) {
  struct task_struct* previous = (struct task_struct*)context[1];
  struct task_struct* next = (struct task_struct*)context[2];
  const bool preempted = (__u8)context[0];
  const __u32 state = preempted ? 0 : context[3];
  /* The memory that we can read here is still that of the task that leaves. */
  const struct jvm_layout* layout =
      state & (TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE) ? jvm_of(previous) : NULL;
  if (layout) java_thread_sleeps(layout, state);

  struct carrier* leaving = find_carrier(previous);
  if (leaving) {
    leaving->asleep = state != 0;
    leaving->off_cpu_since_ns = bpf_ktime_get_ns();
  }
  struct carrier* arriving = find_carrier(next);
  if (arriving) {
    const struct off_cpu_time total = off_cpu_until(arriving, arriving->woken_ns, bpf_ktime_get_ns());
    arriving->off_cpu_since_ns = 0;
    arriving->woken_ns = 0;
    arriving->total = total;
    if (!copy_on_waking) java_thread_wakes(arriving, next);
  }
  return 0;
}

SEC("tp_btf/sched_waking")
int on_waking(__u64* context) {
  struct carrier* carrier = find_carrier((struct task_struct*)context[0]);
  if (carrier) carrier->woken_ns = bpf_ktime_get_ns();
  return 0;
}

/* When a process exits, crashes or calls exec, its other threads get SIGKILL, with their memory still there.
 */
SEC("tp_btf/signal_deliver")
int on_signal(__u64* context) {
  if ((int)context[0] == SIGKILL) close_last_pin();
  return 0;
}

/* A pin is still open here only if the thread itself exited or crashed. Its memory may be gone. */
SEC("tp_btf/sched_process_exit")
int on_task_exit(__u64* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  if (!carrier) return 0;
  close_last_pin();
  settle_java_wait(carrier, phase_of(carrier));
  __sync_fetch_and_and(tid_word(task), ~tid_bit(task));
  return 0;
}
