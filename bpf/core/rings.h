/* Claims a slot for a capture, and sends it through this CPU's ring. */
#pragma once

#include "bpf/copying/slots.h"
#include "bpf/core/sampling.h"

const volatile __u32 slot_count = 1;
const volatile __u64 ring_wakeup_bytes = 0;

/* When each slot was claimed, or 0. An event's end is stamped after its slot is claimed, so nothing that ends
 * before the oldest claim is still on its way: that lets userspace order events exactly. */
struct {
  __u64 since_ns;
  __u64 rest_of_cache_line[7];
} slot_claims[MOST_CAPTURE_SLOTS];

struct ring {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 64 * 1024); /* whole pages of any size; userspace chooses the real size */
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
  __uint(max_entries, 1); /* one for each CPU */
  __type(key, __u32);
  __array(values, struct ring);
} rings SEC(".maps");

/* The claim of a slot whose event has not ended, and so delays no other. */
#define SLOT_OF_OPEN_EVENT (~0ULL >> 1)

/* A time of 0 frees the slot. */
static __always_inline void mark_slot(__u64 index, __u64 since_ns) {
  barrier_var(index);
  __sync_lock_test_and_set(&slot_claims[index % MOST_CAPTURE_SLOTS].since_ns, since_ns);
}

static __always_inline bool claim_if_free(__u64 index, __u64 since_ns) {
  barrier_var(index);
  return __sync_val_compare_and_swap(&slot_claims[index % MOST_CAPTURE_SLOTS].since_ns, 0, since_ns) == 0;
}

struct slot_search {
  __u64 since_ns;
  __u32 first, found;
};

static long try_slot(__u32 step, struct slot_search* search) {
  const __u32 index = (search->first + step) % slot_count;
  if (!claim_if_free(index, search->since_ns)) return 0;
  search->found = index;
  return 1;
}
REPEATABLE(try_slot)

/* Returns the slot's index, or slot_count if all are taken. */
__noinline __u32 claim_slot(__u64 since_ns) {
  struct slot_search search = {since_ns, bpf_get_smp_processor_id(), slot_count};
  if (search.first < slot_count && claim_if_free(search.first, since_ns)) return search.first;
  repeat(slot_count, try_slot, &search);
  return search.found;
}

__u64 last_call_for_names_ns = 0;

/* Userspace looks again soon after it has found something, so one call serves a burst. */
static __always_inline bool calls_for_names(const struct capture_header* header) {
  if (!names_need_live_process(header->runtime) || header->weight_ns) return false;
  const __u64 now_ns = bpf_ktime_get_ns();
  if (now_ns - last_call_for_names_ns < SECOND_LOOK_NS) return false;
  last_call_for_names_ns = now_ns;
  return true;
}

/* Returns whether there was room. Userspace reads the rings on a timer. It is woken only when one is filling
 * up, or for names that can be read only while the process lives. */
__noinline int output_slot(__u32 index) {
  const __u32 cpu = bpf_get_smp_processor_id();
  void* ring = bpf_map_lookup_elem(&rings, &cpu);
  struct slot* slot = slot_at(index);
  if (!slot || !ring) return false;
  __u64 size = sizeof slot->header + slot->header.body_size;
  barrier_var(size);
  if (size > sizeof *slot) return false;
  const __u64 waiting = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA);
  const bool filling =
      waiting / ring_wakeup_bytes != (waiting + size + BPF_RINGBUF_HDR_SZ) / ring_wakeup_bytes;
  const bool urgent = filling || calls_for_names(&slot->header);
  return bpf_ringbuf_output(ring, slot, size, urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) == 0;
}

/* Frees the slot. A sample that finds no room is no lost event. */
static __always_inline int send_slot(__u32 index) {
  const struct slot* slot = slot_at(index);
  if (!output_slot(index) && slot && !slot->header.weight_ns) count_lost();
  mark_slot(index, 0);
  return 0;
}

/* For a wait that is ending now. Returns its empty slot, or null when it has only been counted. `summed_ns`
 * is 0, or the time of the short pins that it stands for, which are counted already. */
static __always_inline struct slot* begin_capture(enum capture_kind kind, __u64 start_ns, __u64 now_ns,
                                                  __u64 summed_ns, __u32* index) {
  const __u64 duration_ns = now_ns - start_ns;
  __u64 weight_ns = 0;
  if (summed_ns || duration_ns < threshold_of(kind)) {
    if (!summed_ns) count_below_threshold(1, duration_ns, duration_ns);
    weight_ns = draw_sample(summed_ns ?: duration_ns, now_ns);
    if (!weight_ns) return NULL;
  }
  *index = claim_slot(now_ns);
  struct slot* slot = slot_at(*index);
  if (!slot) {
    if (!weight_ns) count_lost();
    return NULL;
  }
  slot->header = (struct capture_header){
      .start_ns = start_ns, .end_ns = bpf_ktime_get_ns(), .weight_ns = weight_ns, .kind = kind};
  __builtin_memcpy(slot->header.task_name, bpf_get_current_task_btf()->comm, sizeof slot->header.task_name);
  return slot;
}
