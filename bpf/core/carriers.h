/* What the kernel keeps for each carrier, and the scheduler's side of the join. */
#pragma once

#include "bpf/core/scope.h"
#include "bpf/runtimes/list.h"

struct off_cpu_time {
  __u64 sleep_ns, runqueue_ns;
};

/* A wait that no probe announces, which may take several sleeps. */
struct wait {
  struct sleep sleep; /* there is no wait while this has no operation */
  __u64 call;         /* a hash of where it sleeps, if that tells its kind */
  __u64 start_ns, end_ns;
  struct off_cpu_time at_start, at_end;
  __u64 mapped_file; /* of a page fault */
  __u64 weight_ns;   /* of its sample, should it stay under the threshold */
  __u32 slot;
  __s32 fd;
  __u16 board_place;
  __u8 kind, also_monitor_event, is_wanted;
  __u8 may_repeat;  /* the next wait could have the same identity */
  __u8 is_like_pin; /* a loop's blocking call, which has the threshold of pins */
  __u8 found_open, sent_for_names, has_releaser;
};

/* The time for which ticks and sleeps have found one mount. */
struct run {
  struct mounted mounted; /* whoever swaps the identity for 0 is the one to report the run */
  __u64 start_ns, fault_wait_ns;
  __u64 waited_ns;        /* asleep in its short waits */
  __u64 next_stack_ns[2]; /* while it works, and while it waits */
  __u64 seen_ns;          /* at the last tick, or on arriving at a CPU */
  __u64 checked_ns;       /* when the mount was last compared */
  struct off_cpu_time at_start;
  __u32 ticks, kernel_ticks, sleeps;
  __u8 kind; /* 0 while it is no event */
  __u8 found_open;
  char task_name[16];
};

/* What a carrier's time off its CPU is to its run. */
enum { RUN_IS_PAUSED, RUN_FAULTS, RUN_WAITS };

struct carrier {
  __u32 pid, tid, board_place;
  __u32 own_tid; /* as its record has it */
  __u64 record, pool;
  struct loop_layout loop; /* valid while `has_loop` is set */
  __u32 has_loop;

  /* Odd while a pin is open. Whoever swaps it for an even number is the one to report that pin. */
  __u64 sequence;
  __u64 started_sequence, start_ns; /* of the last pin that began while we watched */
  __u64 found_start_ns;             /* of a pin that was already open; 0 if unknown */
  __u64 unpinned_ns;                /* when it was last known to be in no pin */
  struct off_cpu_time at_start;
  __u64 pin_file; /* the last that the open pin slept on, or 0 */
  __s32 pin_fd;
  struct short_pin_sums counted; /* how far the runtime's sums have been added to ours */
  __u64 unsampled_ns;            /* of those, since the last one that fired the probe */
  __u64 first_uncounted;         /* the sequence of the first pin that those may not include */

  __u64 phase;
  struct wait wait;
  __u64 executed_ns; /* the task's CPU time at the end of the wait, by the scheduler's clock */
  struct waker waker;

  struct run run;
  __u64 paused_ns;       /* whoever swaps it for 0 decides whether the run ended then */
  __u64 found_thread_id; /* mounted at the attach, until the first tick */
  __u64 fault_address;   /* of the latest page fault */

  __u64 watched_since_ns;
  __u64 off_cpu_since_ns; /* 0 while on a CPU */
  __u64 woken_ns, arrived_ns;
  struct off_cpu_time total;
  __u32 asleep; /* as opposed to preempted */
  __u32 found_asleep;
  __u32 run_sleep;
  __u32 kernel_entries; /* it stays the same for all sleeps of one system call */
  __u64 flags_on_arrival;
};

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct carrier);
} carriers SEC(".maps");

/* A bit for each possible tid, so that every other task on the machine pays one load for a switch. */
__u64 carrier_tids[TID_WORDS];

static __always_inline __u64* tid_word(struct task_struct* task) {
  return &carrier_tids[(__u32)task->pid / 64 % TID_WORDS];
}

static __always_inline __u64 tid_bit(struct task_struct* task) { return 1ULL << ((__u32)task->pid % 64); }

static __always_inline struct carrier* find_carrier(struct task_struct* task) {
  return *tid_word(task) & tid_bit(task) ? bpf_task_storage_get(&carriers, task, NULL, 0) : NULL;
}

static __always_inline __u64 record_of(const struct carrier* carrier) {
  return carrier ? carrier->record : 0;
}
static __always_inline __u32 own_tid_in(const struct carrier* carrier) {
  return carrier ? carrier->own_tid : 0;
}

static __always_inline const struct loop_layout* loop_of(const struct carrier* carrier) {
  return carrier && carrier->has_loop ? &carrier->loop : NULL;
}

/* Kept with the leader of each process whose runtime has no probes. */
struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct process_layout);
} layouts SEC(".maps");

__u64 pids_with_layout[TID_WORDS];

static __always_inline bool may_have_layout(struct task_struct* task) {
  const __u32 pid = task->tgid;
  return WITH_LAYOUTS && pids_with_layout[pid / 64 % TID_WORDS] >> (pid % 64) & 1;
}

static __always_inline const struct process_layout* layout_of(struct task_struct* task) {
  return may_have_layout(task) ? bpf_task_storage_get(&layouts, task->group_leader, NULL, 0) : NULL;
}

struct board_entry board[BOARD_SIZE];
__u32 board_last = 0; /* the highest place that was ever taken */

static __always_inline struct board_entry* entry_at(__u64 place) {
  barrier_var(place);
  return &board[place % BOARD_SIZE];
}

/* A time of 0 ends the hold. An event leaves the board only once it is in a ring. */
static __always_inline void post_hold(const struct carrier* carrier, enum capture_kind kind, __u64 since_ns) {
  entry_at(carrier->board_place)->since_ns[kind] = since_ns;
}

struct place_search {
  __u32 tid, found;
};

static long try_place(__u32 step, struct place_search* search) {
  if (__sync_val_compare_and_swap(&entry_at(step + 1)->tid, 0, search->tid) != 0) return 0;
  search->found = step + 1;
  return 1;
}
REPEATABLE(try_place)

__noinline __u32 take_board_place(__u32 pid, __u32 tid) {
  struct place_search search = {tid, 0};
  repeat(BOARD_SIZE - 1, try_place, &search);
  struct board_entry* entry = entry_at(search.found);
  entry->pid = pid;
  /* Places are taken from the lowest up, so the highest is the number of places that were ever taken. */
  if (__sync_lock_test_and_set(&entry->ever_taken, 1) == 0 && search.found)
    __sync_fetch_and_add(&board_last, 1);
  return search.found;
}

static __always_inline void leave_board(const struct carrier* carrier) {
  struct board_entry* entry = entry_at(carrier->board_place);
  entry->since_ns[KIND_PINNED] = entry->since_ns[KIND_BLOCKED] = entry->since_ns[KIND_BUSY] = entry->pool = 0;
  entry->ended_ns[KIND_PINNED] = entry->ended_ns[KIND_BLOCKED] = entry->undecided_since_ns = entry->is_idle =
      0;
  __sync_lock_test_and_set(&entry->tid, 0);
}

static __always_inline void join_pool(struct carrier* carrier, __u64 pool) {
  carrier->pool = entry_at(carrier->board_place)->pool = pool;
}

/* Whether a wait counts as a pin or as a blocked call. Nothing can leave a loop's thread, so nothing pins it.
 */
static __always_inline enum capture_kind hold_kind_of(__u32 operation, bool on_loop) {
  return operation == OPERATION_NATIVE || on_loop ? KIND_BLOCKED : KIND_PINNED;
}

/* Returns null if the task is not traced, or, having counted a loss, if there is no memory. Without probes
 * there is no record. */
static __always_inline struct carrier* watch_carrier(struct task_struct* task, __u64 record, bool asleep) {
  struct carrier* carrier = find_carrier(task);
  if (carrier) return carrier;
  const __u32 pid = traced_pid_of(task);
  if (!pid || task->flags & PF_EXITING) return NULL;
  /* A task and the scan that registers it may race to create the entry. */
  carrier = bpf_task_storage_get(&carriers, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (!carrier) carrier = bpf_task_storage_get(&carriers, task, NULL, 0);
  if (!carrier) {
    count_lost();
    return NULL;
  }
  carrier->pid = pid;
  carrier->tid = tid_of(task);
  carrier->own_tid = own_tid_of(task);
  carrier->record = record;
  const __u64 now_ns = bpf_ktime_get_ns();
  if (__sync_val_compare_and_swap(&carrier->watched_since_ns, 0, now_ns) == 0) {
    carrier->board_place = take_board_place(pid, carrier->tid);
    carrier->asleep = carrier->found_asleep = asleep;
    carrier->off_cpu_since_ns = asleep ? now_ns : 0;
  }
  __sync_fetch_and_or(tid_word(task), tid_bit(task));
  return carrier;
}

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

/* For a carrier that is on a CPU again. */
static __always_inline void end_off_cpu_time(struct carrier* carrier, __u64 now_ns) {
  const struct off_cpu_time total = off_cpu_until(carrier, carrier->woken_ns, now_ns);
  carrier->off_cpu_since_ns = 0;
  carrier->woken_ns = 0;
  carrier->arrived_ns = now_ns;
  carrier->total = total;
}

/* The totals for any carrier, seen from outside. */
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

static __always_inline void describe_carrier(struct capture_header* header, const struct carrier* carrier) {
  header->pid = carrier->pid;
  header->tid = carrier->tid;
  header->pool = carrier->pool;
  header->board_place = carrier->board_place;
}

/* The scheduler's clock for tasks leaves out interrupts and stolen time, so this errs on the short side, but
 * for up to a tick. */
static __always_inline __u64 time_asleep(struct task_struct* task) {
  if (!bpf_core_field_exists(task->se.cfs_rq)) return 0;
  struct rq* its = BPF_CORE_READ(task, se.cfs_rq, rq);
  struct task_struct* current = bpf_get_current_task_btf();
  /* An idle CPU's clocks stand still, and ours tells for how long they have. */
  const __s64 behind_ns = BPF_CORE_READ(current, se.cfs_rq, rq, clock) - BPF_CORE_READ(its, clock);
  const __s64 asleep_ns =
      BPF_CORE_READ(its, clock_task) - task->se.exec_start + (behind_ns > 0 ? behind_ns : 0);
  return its && task->se.exec_start && asleep_ns > 0 ? asleep_ns : 0;
}

static __always_inline __u64 least_of_time_asleep(__u64 asleep_ns) {
  enum { LONGEST_TICK_NS = 10 * 1000 * 1000 };
  return asleep_ns > LONGEST_TICK_NS ? asleep_ns - LONGEST_TICK_NS : 0;
}

static __always_inline __u64 least_time_asleep(struct task_struct* task) {
  return least_of_time_asleep(time_asleep(task));
}

/* As opposed to being stopped, or frozen with its control group. */
static __always_inline bool is_own_sleep(struct task_struct* task, __u32 state) {
  return (state & (TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE)) && !(task->jobctl & JOBCTL_TRAP_FREEZE);
}

static __always_inline bool is_being_killed(struct task_struct* task) {
  return task->pending.signal.sig[0] >> (SIGKILL - 1) & 1;
}
