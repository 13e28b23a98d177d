/* The kernel's hooks, which every runtime shares. */
#pragma once

#include "green_pins.h"
#include "runs.h"

/* For the current task. Its memory is still the one that can be read. */
static __always_inline void on_sleep(struct task_struct* task, __u32 state) {
  const int sleep = thread_sleeps(state);
  struct carrier* carrier = find_carrier(task);
  if (!carrier) return;
  if (sleep == SLEEP_NEEDS_COPY) {
    carrier->wait.slot = begin_own_wait_capture();
    copy_current_thread(carrier->wait.slot);
  }
  if (is_wanted(KIND_BUSY) && carrier->run.mounted.identity && run_sleeps(sleep != SLEEP_IS_NO_EVENT)) {
    /* With interrupts off, the kernel looks up only one mapping. */
    const __u64 file =
        sleep != SLEEP_IS_NO_EVENT ? carrier->wait.mapped_file : file_mapped_at(carrier->fault_address);
    const __u32 index = begin_sample(true, file);
    copy_current_thread(index);
    send_sample(index);
  }
}

SEC("tp_btf/sched_switch")
int on_switch(__u64* context) {
  struct task_struct* previous = (struct task_struct*)context[1];
  struct task_struct* next = (struct task_struct*)context[2];
  const bool preempted = (__u8)context[0];
  const __u32 state = preempted ? 0 : context[3];
  struct carrier* leaving = find_carrier(previous);
  if (state & (TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE)) {
    /* A pin that a probe has announced is the most common sleep, and leaves nothing to find out. */
    const bool known = with_probes && leaving && is_open(leaving->sequence) &&
                       !leaving->run.mounted.identity && (leaving->phase & PHASE_MASK) == PHASE_NONE;
    if (!known && (leaving || jvm_of(previous)) && is_own_sleep(previous, state)) {
      on_sleep(previous, state);
      leaving = find_carrier(previous);
    }
  }
  __u64 now_ns = 0;
  if (leaving) {
    leaving->asleep = state != 0;
    leaving->off_cpu_since_ns = now_ns = bpf_ktime_get_ns();
  }
  struct carrier* arriving = find_carrier(next);
  if (arriving) {
    if (!now_ns) now_ns = bpf_ktime_get_ns();
    const struct off_cpu_time total = off_cpu_until(arriving, arriving->woken_ns, now_ns);
    const __u64 slept_ns = total.sleep_ns - arriving->total.sleep_ns;
    arriving->off_cpu_since_ns = 0;
    arriving->woken_ns = 0;
    arriving->total = total;
    run_wakes(arriving, slept_ns, now_ns);
    if (!copy_on_waking) thread_wakes(arriving, next);
  }
  return 0;
}

/* Linux 6.16 and later. */
SEC("tp_btf/sched_exit_tp")
int on_resumed(__u64* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  if (carrier) thread_wakes(carrier, task);
  return 0;
}

SEC("tp_btf/sched_waking")
int on_waking(__u64* context) {
  struct carrier* carrier = find_carrier((struct task_struct*)context[0]);
  if (!carrier) return 0;
  carrier->woken_ns = bpf_ktime_get_ns();
  if ((carrier->phase & PHASE_MASK) == PHASE_ASLEEP && carrier->wait.kind == KIND_BLOCKED &&
      carrier->woken_ns - carrier->wait.start_ns >= threshold_ns / 2)
    note_waker(&carrier->waker);
  return 0;
}

SEC("tp_btf/page_fault_user")
int on_page_fault(__u64* context) {
  struct carrier* carrier = find_carrier(bpf_get_current_task_btf());
  if (carrier) carrier->fault_address = context[0];
  return 0;
}

/* When a process exits, crashes or calls exec, its other threads get SIGKILL, with their memory still there.
 */
SEC("tp_btf/signal_deliver")
int on_signal(__u64* context) {
  if ((int)context[0] != SIGKILL) return 0;
  close_last_pin();
  end_last_run();
  return 0;
}

/* A pin is still open here only if the thread itself exited or crashed. Its memory may be gone. */
SEC("tp_btf/sched_process_exit")
int on_task_exit(__u64* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  if (!carrier) return 0;
  close_last_pin();
  settle_wait(carrier, phase_of(carrier));
  end_run(0);
  __sync_fetch_and_and(tid_word(task), ~tid_bit(task));
  leave_board(carrier);
  return 0;
}
