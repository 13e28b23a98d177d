/* Settings, and the counts of the events that are not sent. */
#pragma once

#include "bpf/arch/helpers.h"

const volatile __u64 threshold_ns = 0;
const volatile __u64 pin_threshold_ns = 0;
const volatile __u64 busy_threshold_ns = 0;
const volatile __u64 tick_ns = 0;
const volatile __u32 wanted_kinds = 0; /* a bit for each capture_kind */
static __always_inline bool is_wanted(enum capture_kind kind) { return wanted_kinds >> kind & 1; }

static __always_inline bool wants_monitor_events(void) {
  return is_wanted(KIND_MONITOR_ENTER) || is_wanted(KIND_MONITOR_WAIT);
}

/* Of a wait. */
static __always_inline __u64 threshold_of(enum capture_kind kind) {
  return kind == KIND_PINNED ? pin_threshold_ns : threshold_ns;
}

/* Without probes, all that is known of announced pins is what userspace last read. */
const volatile __u8 with_probes = true;
/* Pins under SHORT_PIN_NS are no events, so a runtime that can sum them is left to do so. */
const volatile __u8 leaves_short_pins = false;

/* Set when tracing is about to end: events already open may finish, and no new ones begin. */
volatile __u8 draining = false;

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct counters);
} counters SEC(".maps");

/* The additions are atomic because a program on a user probe can be preempted by another. */
static __always_inline struct counters* this_cpu_counters(void) {
  const __u32 only = 0;
  return bpf_map_lookup_elem(&counters, &only);
}

static __always_inline void count_lost(void) {
  struct counters* counts = this_cpu_counters();
  if (counts) __sync_fetch_and_add(&counts->lost, 1);
}

static __always_inline void count_below_threshold(__u64 count, __u64 total_ns, __u64 longest_ns) {
  struct counters* counts = this_cpu_counters();
  if (!counts) return;
  __sync_fetch_and_add(&counts->below_threshold, count);
  __sync_fetch_and_add(&counts->below_threshold_ns, total_ns);
  if (longest_ns > counts->short_duration_bits) __sync_fetch_and_or(&counts->short_duration_bits, longest_ns);
}
