/* Copies the current task's memory into a slot, where a capture is put together. */
#pragma once

#include "bpf/arch/processor.h"
#include "bpf/arch/repeat.h"

/* A slot's index. With NO_SLOT, memory is read and not kept. */
typedef __u32 copy_target;

struct slot {
  struct capture_header header;
  __u8 body[CAPTURE_BODY_SIZE];
  __u8 slack[sizeof(struct capture_region) + LARGEST_REGION]; /* lets the verifier see that a region fits */
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1); /* slot_count */
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct slot));
} slots SEC(".maps");

static __always_inline struct slot* slot_at(__u32 index) { return bpf_map_lookup_elem(&slots, &index); }

/* Stands for a slot's index where there is none. */
enum { NO_SLOT = MOST_CAPTURE_SLOTS };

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
  if (!slot || !address || size > LARGEST_REGION) return 0;
  struct capture_region* region = next_region(slot, address, size);
  if (!region || bpf_probe_read_user(region + 1, size, (const void*)address) != 0) return 0;
  const __u32 place = slot->header.body_size + sizeof *region;
  keep_region(slot, region, size);
  return place;
}

/* Hashes of the pages that could not be read in this jiffy. */
__u64 missing_pages[64];

/* The same for an address that is only a guess. A page that is not there costs a fault, and in a flood of
 * events the same ones are guessed again and again. */
static __always_inline __u32 copy_guessed_region(__u32 index, __u64 address, __u64 size) {
  const __u64 page =
      mix(mix(mix(0, address / LARGEST_REGION), bpf_get_current_task_btf()->tgid), bpf_jiffies64());
  __u64* missing = &missing_pages[page >> 58];
  if (*missing == page) return 0;
  const __u32 place = copy_region(index, address, size);
  const struct slot* slot = place ? NULL : slot_at(index);
  if (slot && slot->header.body_size + LARGEST_REGION < CAPTURE_BODY_SIZE)
    *missing = page; /* there was room */
  return place;
}

/* From what copy_region has put at `place`, which is much cheaper than reading it again. 0 if that failed. */
static __always_inline __u64 copied_word(__u32 index, __u32 place, __u32 offset) {
  const struct slot* slot = slot_at(index);
  if (!slot || !place) return 0;
  __u64 at = (__u64)place + offset;
  barrier_var(at);
  return at <= CAPTURE_BODY_SIZE ? *(const __u64*)(slot->body + at) : 0;
}

/* Copies a C string. Returns whether it could. */
__noinline int copy_text(__u32 index, __u64 address) {
  struct slot* slot = slot_at(index);
  if (!slot || !address) return false;
  struct capture_region* region = next_region(slot, address, LONGEST_TEXT);
  const long size = region ? bpf_probe_read_user_str(region + 1, LONGEST_TEXT, (const void*)address) : 0;
  if (size <= 0) return false;
  keep_region(slot, region, size);
  return true;
}

/* Keeps no copy. */
static __always_inline __u64 read_word(copy_target to __attribute__((unused)), __u64 address) {
  __u64 word = 0;
  bpf_probe_read_user(&word, sizeof word, (const void*)address);
  return word;
}

__noinline __u64 copy_word(__u32 index, __u64 address) {
  __u64 word = 0;
  if (!address || bpf_probe_read_user(&word, sizeof word, (const void*)address) != 0) return 0;
  struct slot* slot = index != NO_SLOT ? slot_at(index) : NULL;
  struct capture_region* region = slot ? next_region(slot, address, sizeof word) : NULL;
  if (region) {
    *(__u64*)(region + 1) = word;
    keep_region(slot, region, sizeof word);
  }
  return word;
}

/* The place at which the next region will begin. */
static __always_inline __u32 copied_size(__u32 index) {
  const struct slot* slot = slot_at(index);
  return slot ? slot->header.body_size : 0;
}
