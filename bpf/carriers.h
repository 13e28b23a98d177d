/* What the kernel keeps for each carrier, and the scheduler's side of the join. */
#pragma once

#include "common.h"
#include "scope.h"

struct off_cpu_time {
  __u64 sleep_ns, runqueue_ns;
};

/* A wait of a mounted virtual thread, which may take several sleeps. */
struct java_wait {
  __u64 java_thread, thread_id;
  __u64 identity; /* a hash that further sleeps of this wait share; 0 if it was found open */
  __u64 start_ns, end_ns;
  struct off_cpu_time at_start, at_end;
  __u32 pid, tid, slot;
  __u8 kind, may_go_on, found_open, previewed;
};

struct carrier {
  __u32 pid, tid;
  __u64 record;

  /* Odd while a pin is open. Whoever swaps it for an even number is the one to report that pin. */
  __u64 sequence;
  __u64 started_sequence, start_ns; /* of the last pin whose start we saw */
  __u64 found_start_ns;             /* of a pin that was already open; 0 if unknown */
  struct off_cpu_time at_start;

  __u64 phase;
  struct java_wait java;

  __u64 watched_since_ns;
  __u64 off_cpu_since_ns; /* 0 while on a CPU */
  __u64 woken_ns;
  struct off_cpu_time total;
  __u32 asleep; /* as opposed to preempted */
  __u32 found_asleep;
};

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct carrier);
} carriers SEC(".maps");

/* A bit for each possible tid, so that every other task on the machine pays one load for a switch. */
enum { MOST_TIDS = 4 * 1024 * 1024, TID_WORDS = MOST_TIDS / 64 };
__u64 carrier_tids[TID_WORDS];

static __always_inline __u64* tid_word(struct task_struct* task) {
  return &carrier_tids[(__u32)task->pid / 64 % TID_WORDS];
}

static __always_inline __u64 tid_bit(struct task_struct* task) { return 1ULL << ((__u32)task->pid % 64); }

static __always_inline struct carrier* find_carrier(struct task_struct* task) {
  return *tid_word(task) & tid_bit(task) ? bpf_task_storage_get(&carriers, task, NULL, 0) : NULL;
}

/* Returns null if the task is not traced, or, having counted a loss, if there is no memory. */
static __always_inline struct carrier* watch_carrier(struct task_struct* task, __u64 record, bool asleep) {
  struct carrier* carrier = find_carrier(task);
  if (carrier) return carrier;
  const __u32 pid = traced_pid_of(task);
  if (!pid) return NULL;
  /* A task and the scan that adopts it may race to create the entry. */
  carrier = bpf_task_storage_get(&carriers, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (!carrier) carrier = bpf_task_storage_get(&carriers, task, NULL, 0);
  if (!carrier) {
    count_lost();
    return NULL;
  }
  carrier->pid = pid;
  carrier->tid = tid_of(task);
  carrier->record = record;
  const __u64 now_ns = bpf_ktime_get_ns();
  if (__sync_val_compare_and_swap(&carrier->watched_since_ns, 0, now_ns) == 0) {
    carrier->asleep = carrier->found_asleep = asleep;
    carrier->off_cpu_since_ns = asleep ? now_ns : 0;
  }
  __sync_fetch_and_or(tid_word(task), tid_bit(task));
  return carrier;
}

static __always_inline __u64 smaller(__u64 a, __u64 b) { return a < b ? a : b; }

static __always_inline __u64 larger(__u64 a, __u64 b) { return a > b ? a : b; }

/* The totals up to `now_ns`, for a carrier that is off its CPU and was woken at `woken_ns`, or not at all. */
static __always_inline struct off_cpu_time off_cpu_until(const struct carrier* carrier, __u64 woken_ns,
                                                         __u64 now_ns) {
  struct off_cpu_time time = carrier->total;
  const __u64 since_ns = carrier->off_cpu_since_ns;
  if (!since_ns || since_ns > now_ns) return time;
  __u64 runnable_ns = since_ns;
  /* A wake-up can be traced just before the switch that it undoes. */
  if (carrier->asleep && (!woken_ns || woken_ns > since_ns))
    runnable_ns = woken_ns ? smaller(woken_ns, now_ns) : now_ns;
  time.sleep_ns += runnable_ns - since_ns;
  time.runqueue_ns += now_ns - runnable_ns;
  return time;
}

/* The same for any carrier, seen from outside. */
static __always_inline struct off_cpu_time off_cpu_now(const struct carrier* carrier,
                                                       struct task_struct* task, __u64 now_ns) {
  return off_cpu_until(carrier, task->__state != 0 ? 0 : carrier->woken_ns, now_ns);
}

/* The header's start and end are set. */
static __always_inline void split_duration(struct capture_header* header, __u64 sleep_ns, __u64 runqueue_ns) {
  const __u64 duration_ns = header->end_ns - header->start_ns;
  header->sleep_ns = smaller(sleep_ns, duration_ns);
  header->runqueue_ns = smaller(runqueue_ns, duration_ns - header->sleep_ns);
}

static __always_inline bool is_being_killed(struct task_struct* task) {
  return task->pending.signal.sig[0] >> (SIGKILL - 1) & 1;
}
