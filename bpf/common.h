/* Settings, and the counts that make silence mean something.
 *
 * Global (`__noinline`) functions are verified once, not at every call, which keeps loading quick. On
 * Linux 6.1, a chain of calls may be 8 deep and use 512 bytes of stack, with each frame rounded up to 32. */
#pragma once

#include "kernel_types.h"
/* The order matters: libbpf's headers need the types above and those of linux/bpf.h. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "records.h"

/* A second object is built without what is for JVMs, which is much of the verifier's work. */
#ifndef WITH_JVMS
#define WITH_JVMS 1
#endif

const volatile __u64 threshold_ns = 0;
const volatile __u64 busy_threshold_ns = 0;
const volatile __u64 tick_ns = 0;
const volatile __u32 wanted_kinds = 0; /* a bit for each capture_kind */
static __always_inline bool is_wanted(enum capture_kind kind) { return wanted_kinds >> kind & 1; }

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

static __always_inline void count_below_threshold(__u64 duration_ns) {
  struct counters* counts = this_cpu_counters();
  if (!counts) return;
  __sync_fetch_and_add(&counts->below_threshold, 1);
  if (duration_ns > counts->short_duration_bits)
    __sync_fetch_and_or(&counts->short_duration_bits, duration_ns);
}

/* Returns 0 if the address cannot be read. */
static __always_inline __u64 read_word(__u64 address) {
  __u64 word = 0;
  bpf_probe_read_user(&word, sizeof word, (const void*)address);
  return word;
}

static __always_inline __u64 smaller(__u64 a, __u64 b) { return a < b ? a : b; }
static __always_inline __u64 larger(__u64 a, __u64 b) { return a > b ? a : b; }

/* A pointer as a number, which the verifier lets us pass to a global function or calculate with. */
static __always_inline __u64 address_of(const void* pointer) {
  __u64 address = 0;
  bpf_probe_read_kernel(&address, sizeof address, &pointer);
  return address;
}
