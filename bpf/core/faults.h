/* The address of the page fault that a carrier sleeps in. The kernel gives it only as the fault begins. */
#pragma once

#include "bpf/core/carriers.h"

/* Without probes, a carrier is not watched until it first sleeps or ticks with a thread mounted. */
struct unwatched_fault {
  __u64 address, preemptions;
  __u32 tid;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct unwatched_fault);
} unwatched_faults SEC(".maps");

static __always_inline struct unwatched_fault* last_unwatched_fault(void) {
  const __u32 only = 0;
  return WITH_LAYOUTS ? bpf_map_lookup_elem(&unwatched_faults, &only) : NULL;
}

/* For the current task. */
static __always_inline void note_fault(struct task_struct* task, __u64 address) {
  struct carrier* carrier = find_carrier(task);
  struct unwatched_fault* fault = carrier ? NULL : last_unwatched_fault();
  if (carrier) carrier->fault_address = address;
  if (fault) *fault = (struct unwatched_fault){address, task->nivcsw, task->pid};
}

/* For the current task, which is in a fault. Returns 0 if the address is unknown. */
static __always_inline __u64 fault_address_of(const struct carrier* carrier, struct task_struct* task) {
  if (carrier && carrier->fault_address) return carrier->fault_address;
  const struct unwatched_fault* fault = last_unwatched_fault();
  /* Once preempted, it may have come from another CPU, and this would be an older fault. */
  return fault && fault->tid == (__u32)task->pid && fault->preemptions == task->nivcsw ? fault->address : 0;
}
