/* `busy`: a timer that keeps finding the same mount on a carrier. */
#pragma once

#include "bpf/core/sleeps.h"

/* A run outlasts a sleep that is shorter than this and than the threshold, as long as it is no event yet. */
enum { LONGEST_PAUSE_NS = 20 * 1000 * 1000 };
enum { LONGEST_SAMPLE_GAP_NS = 200 * 1000 * 1000 };

static __always_inline void find_own_mounted(struct mounted* mounted, const struct carrier* carrier) {
  find_mounted(mounted, record_of(carrier), own_tid_in(carrier), layout_of(bpf_get_current_task_btf()));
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
  header->subject = run->mounted.subject;
  header->thread_id = run->mounted.thread_id;
  header->runtime = run->mounted.runtime;
  header->kind = KIND_BUSY;
  header->operation = OPERATION_NATIVE;
  header->flags |= run->found_open ? CAPTURE_LOWER_BOUND : 0;
  describe_carrier(header, carrier);
}

/* For the current task. Returns the slot, or NO_SLOT. */
__noinline __u32 begin_run_capture(__u32 flags, __u64 claimed_ns) {
  const struct carrier* carrier = find_carrier(bpf_get_current_task_btf());
  if (!carrier) return NO_SLOT;
  const __u32 index = claim_slot(claimed_ns);
  struct slot* slot = slot_at(index);
  if (!slot) return NO_SLOT;
  slot->header = (struct capture_header){.end_ns = bpf_ktime_get_ns(), .flags = flags};
  describe_run(&slot->header, carrier, carrier->total);
  describe_call(&slot->header, bpf_get_current_task_btf());
  return index;
}

/* For the current task. */
__noinline int end_run(__u32 flags) {
  struct carrier* carrier = find_carrier(bpf_get_current_task_btf());
  if (!carrier || !__sync_lock_test_and_set(&carrier->run.mounted.identity, 0)) return 0;
  const __u64 now_ns = bpf_ktime_get_ns();
  if (work_of(&carrier->run, carrier->total, now_ns) < busy_threshold_ns) return 0;
  const __u32 index = begin_run_capture(flags, now_ns);
  if (index == NO_SLOT) {
    count_lost();
  } else {
    send_slot(index);
  }
  post_hold(carrier, KIND_BUSY, 0);
  return 0;
}

/* Returns whether a sample is due. Most runs end long before the threshold, and have none. */
static __always_inline bool run_goes_on(struct carrier* carrier) {
  struct run* run = &carrier->run;
  const __u64 now_ns = bpf_ktime_get_ns();
  const __u64 work_ns = work_of(run, carrier->total, now_ns);
  if (work_ns >= busy_threshold_ns) post_hold(carrier, KIND_BUSY, run->start_ns);
  if (work_ns < busy_threshold_ns / 4 || now_ns < run->next_sample_ns) return false;
  run->next_sample_ns = now_ns + smaller(work_ns / 32, LONGEST_SAMPLE_GAP_NS);
  return true;
}

/* For the current task. Returns the slot, to which the thread is yet to be copied, or NO_SLOT. */
__noinline __u32 begin_sample(int in_kernel, __u64 mapped_file) {
  const __u32 index = begin_run_capture(CAPTURE_SAMPLE, bpf_ktime_get_ns());
  struct slot* slot = slot_at(index);
  if (slot && in_kernel) copy_kernel_side(index, slot, bpf_get_current_task_btf(), -1, mapped_file);
  return index;
}

/* A sample that finds no room is no lost event. */
static __always_inline void send_sample(__u32 index) {
  if (index == NO_SLOT) return;
  output_slot(index);
  mark_slot(index, 0);
}

/* Ticks that never came mean that a hypervisor had taken the CPU. That is a wait for one, like any other. */
static __always_inline void count_stolen_time(struct carrier* carrier) {
  enum { MOST_TICKS_APART = 3 };
  const __u64 now_ns = bpf_ktime_get_ns();
  const __u64 gap_ns = now_ns - carrier->run.seen_ns;
  if (gap_ns > MOST_TICKS_APART * tick_ns) carrier->total.runqueue_ns += gap_ns - tick_ns;
  carrier->run.seen_ns = now_ns;
}

/* For the current task. Returns whether a sample is due. */
__noinline int run_ticks(int in_kernel) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  struct mounted now = {};
  find_own_mounted(&now, carrier);
  if (!carrier && now.identity) carrier = watch_carrier(task, 0, false);
  if (!carrier) return false;
  struct run* run = &carrier->run;
  const __u64 identity = run->mounted.identity;
  if (identity) count_stolen_time(carrier);
  if (!now.in_pin && is_same_mount(&run->mounted, &now) &&
      __sync_val_compare_and_swap(&run->mounted.identity, identity, now.identity) == identity) {
    run->mounted.collections = now.collections;
    run->ticks++;
    run->kernel_ticks += in_kernel != 0;
    return run_goes_on(carrier);
  }
  end_run(0);
  const bool found_open = carrier->found_thread_id && carrier->found_thread_id == now.thread_id;
  carrier->found_thread_id = 0;
  if (!now.identity || now.in_pin || draining) return false;
  *run = (struct run){.start_ns = bpf_ktime_get_ns(), .at_start = carrier->total, .found_open = found_open};
  run->seen_ns = run->start_ns;
  asm volatile("" ::: "memory"); /* a scan goes by the identity */
  run->mounted = now;
  return false;
}

/* For the current task, which has a run and is going to sleep. Returns whether a sample is due. */
__noinline int run_sleeps(int is_event) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct carrier* carrier = find_carrier(task);
  if (!carrier) return false;
  struct mounted now = {};
  find_own_mounted(&now, carrier);
  const bool same = is_same_mount(&carrier->run.mounted, &now);
  carrier->in_fault = same && system_call_of(task).number < 0;
  if (carrier->in_fault) return run_goes_on(carrier);
  /* A pause for a collection is no reason to cut a run in two. */
  const bool paused = pauses_its_threads(now.runtime) && !is_event;
  if (!same || (!paused && work_of(&carrier->run, carrier->total, bpf_ktime_get_ns()) >= busy_threshold_ns))
    end_run(0);
  return false;
}

/* For the current task, which is being killed. */
__noinline int end_last_run(void) {
  struct task_struct* task = bpf_get_current_task_btf();
  const struct carrier* carrier = find_carrier(task);
  struct mounted now = {};
  if (!carrier) return 0;
  find_own_mounted(&now, carrier);
  return end_run(is_same_mount(&carrier->run.mounted, &now) ? CAPTURE_ONGOING | CAPTURE_LAST : 0);
}

/* The carrier's totals include the sleep. */
static __always_inline void run_wakes(struct carrier* carrier, __u64 slept_ns, __u64 now_ns) {
  struct run* run = &carrier->run;
  if (!run->mounted.identity) return;
  run->seen_ns = now_ns;
  if (!slept_ns) return;
  if (slept_ns >= smaller(threshold_ns, LONGEST_PAUSE_NS) &&
      work_of(run, carrier->total, now_ns) < busy_threshold_ns)
    run->mounted.identity = 0;
  if (carrier->in_fault) run->fault_wait_ns += slept_ns;
}

/* Returns whether the carrier is past the threshold, and then describes its run. */
static __always_inline bool scan_run(struct capture_header* header, struct carrier* carrier,
                                     struct task_struct* task, bool closing) {
  __u64* identity = &carrier->run.mounted.identity;
  const __u64 start_ns = *(volatile __u64*)&carrier->run.start_ns;
  if (!(closing ? __sync_lock_test_and_set(identity, 0) : __sync_fetch_and_add(identity, 0))) return false;
  if (entry_at(carrier->board_place)->since_ns[KIND_BUSY] != start_ns) return false;
  describe_run(header, carrier, off_cpu_now(carrier, task, header->end_ns));
  describe_call(header, task);
  return header->start_ns == start_ns;
}
