/* Builds a capture in a scratch slot, and sends it through this CPU's ring. */
#pragma once

#include "common.h"
#include "x86_64.h"

const volatile __u32 slot_count = 1;
const volatile __u64 ring_wakeup_bytes = 0;

/* When each slot was claimed, or 0. An event's end is stamped after its slot is claimed, so nothing that ends
 * before the oldest claim is still on its way: that lets userspace order events exactly. */
struct {
  __u64 since_ns;
  __u64 rest_of_cache_line[7];
} slot_claims[MOST_CAPTURE_SLOTS];

struct slot {
  struct capture_header header;
  __u8 body[CAPTURE_BODY_SIZE];
  __u8 slack[sizeof(struct capture_region) + PAGE_SIZE]; /* lets the verifier see that a region fits */
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1); /* slot_count */
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct slot));
} slots SEC(".maps");

struct ring {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, PAGE_SIZE);
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
  __uint(max_entries, 1); /* one for each CPU */
  __type(key, __u32);
  __array(values, struct ring);
} rings SEC(".maps");

static __always_inline struct slot* slot_at(__u32 index) { return bpf_map_lookup_elem(&slots, &index); }

/* Stands for a slot's index where there is none. */
enum { NO_SLOT = MOST_CAPTURE_SLOTS };

/* The claim of a slot whose event has not ended, and so holds up no other. */
#define SLOT_HELD (~0ULL >> 1)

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

/* Returns the slot's index, or slot_count if all are taken. */
__noinline __u32 claim_slot(__u64 since_ns) {
  struct slot_search search = {since_ns, bpf_get_smp_processor_id(), slot_count};
  if (search.first < slot_count && claim_if_free(search.first, since_ns)) return search.first;
  bpf_loop(slot_count, try_slot, &search, 0);
  return search.found;
}

static __always_inline struct capture_region* next_region(struct slot* slot, __u64 address, __u64 size) {
  __u64 used = slot->header.body_size;
  barrier_var(used);
  if (used > CAPTURE_BODY_SIZE || used + sizeof(struct capture_region) + size > CAPTURE_BODY_SIZE)
    return NULL;
  struct capture_region* region = (struct capture_region*)(slot->body + used);
  region->address = address;
  return region;
}

static __always_inline void keep_region(struct slot* slot, struct capture_region* region, __u64 size) {
  region->size = size;
  slot->header.body_size += sizeof *region + ((size + 7) & ~7ULL);
}

/* Copies at most a page. Returns the copy's place in the body, or 0 if it could not. */
__noinline __u32 copy_region(__u32 index, __u64 address, __u64 size) {
  struct slot* slot = slot_at(index);
  if (!slot || !address || size > PAGE_SIZE) return 0;
  struct capture_region* region = next_region(slot, address, size);
  if (!region || bpf_probe_read_user(region + 1, size, (const void*)address) != 0) return 0;
  const __u32 place = slot->header.body_size + sizeof *region;
  keep_region(slot, region, size);
  return place;
}

/* From what copy_region has put at `place`, which is much cheaper than reading it again. 0 if that failed. */
__noinline __u64 copied_word(__u32 index, __u32 place, __u32 offset) {
  const struct slot* slot = slot_at(index);
  if (!slot || !place) return 0;
  __u64 at = (__u64)place + offset;
  barrier_var(at);
  return at <= CAPTURE_BODY_SIZE ? *(const __u64*)(slot->body + at) : 0;
}

__noinline int copy_text(__u32 index, __u64 address) {
  enum { TEXT_SIZE = 256 };
  struct slot* slot = slot_at(index);
  if (!slot || !address) return false;
  struct capture_region* region = next_region(slot, address, TEXT_SIZE);
  const long size = region ? bpf_probe_read_user_str(region + 1, TEXT_SIZE, (const void*)address) : 0;
  if (size <= 0) return false;
  keep_region(slot, region, size);
  return true;
}

struct range_copy {
  __u64 next, end;
  __u32 index, holes_left;
};

static long copy_next_page(__u32 step, struct range_copy* copy) {
  const __u64 start = copy->next;
  const __u64 page_end = (start | (PAGE_SIZE - 1)) + 1;
  copy->next = page_end < copy->end ? page_end : copy->end;
  if (!copy_region(copy->index, start, copy->next - start) && copy->holes_left-- == 0) return 1;
  return copy->next == copy->end;
}

/* Page by page: the untouched middle of a large frame cannot be read, and must not cost us the rest.
 * With an unknown `end`, it copies until the mapping seems to be over. */
__noinline int copy_range(__u32 index, __u64 start, __u64 end) {
  enum { MOST_PAGES = 512, GUESSED_SIZE = 64 * 1024, LARGEST_STACK = 1024 * 1024 * 1024 };
  struct range_copy copy = {start, end, index, MOST_PAGES};
  if (end <= start || end - start > LARGEST_STACK)
    copy = (struct range_copy){start, start + GUESSED_SIZE, index, 1};
  bpf_loop(MOST_PAGES, copy_next_page, &copy, 0);
  return 0;
}

/* Returns whether there was room. Userspace looks at the rings on a timer, and is woken only when one is
 * filling up, or for a JVM, whose names can be read only while it lives. */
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
  const bool urgent = filling || (waiting == 0 && slot->header.runtime == RUNTIME_HOTSPOT);
  return bpf_ringbuf_output(ring, slot, size, urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) == 0;
}

/* Frees the slot. */
static __always_inline int send_slot(__u32 index) {
  if (!output_slot(index)) count_lost();
  mark_slot(index, 0);
  return 0;
}

/* For an event that is ending now. Returns its empty slot, or null when it has been counted instead. */
static __always_inline struct slot* begin_capture(__u64 start_ns, __u64 now_ns, __u32* index) {
  if (now_ns - start_ns < threshold_ns) {
    count_below_threshold(now_ns - start_ns);
    return NULL;
  }
  *index = claim_slot(now_ns);
  struct slot* slot = slot_at(*index);
  if (!slot) {
    count_lost();
    return NULL;
  }
  slot->header = (struct capture_header){.start_ns = start_ns, .end_ns = bpf_ktime_get_ns()};
  __builtin_memcpy(slot->header.task_name, bpf_get_current_task_btf()->comm, sizeof slot->header.task_name);
  return slot;
}
