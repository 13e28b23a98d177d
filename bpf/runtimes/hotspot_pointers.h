/* Follows the pointers of a Java heap to where their objects are now. For BPF and for userspace. Every word
 * on the way is copied, so that the decoder can go the same way through the copy. */
#pragma once

#include "bpf/abi/hotspot.h"
#include "bpf/copying/copy.h"

COPY_INLINE uint64_t jvm_widen(const struct jvm_layout* layout, uint64_t word) {
  const uint32_t narrow = (uint32_t)word;
  return narrow ? layout->oop_base + ((uint64_t)narrow << (layout->oop_shift & 63)) : 0;
}

/* A collector that moves an object leaves the new address in the old copy's mark word. */
COPY_INLINE uint64_t jvm_forwarded(uint64_t object, uint64_t mark) {
  return (mark & 3) == 3 && mark > 7 ? mark & ~UINT64_C(7) : object;
}

/* Generational ZGC singles out one of a pointer's bits 12 to 15. On x86-64 it is set, and the address starts
 * above it. On aarch64 it is clear, and the address starts at bit 16. */
#if defined(__aarch64__) || defined(__TARGET_ARCH_arm64)
enum { ZGC_INVERTED = 15 };
#else
enum { ZGC_INVERTED = 0 };
#endif

/* The bit's number has the parity of the young collections in its low half, and that of the old ones in its
 * high half. */
COPY_INLINE uint64_t zgc_parities(uint64_t pointer) {
  const uint64_t bit = ((pointer >> 12) & 15) ^ ZGC_INVERTED;
  return (bit >> 1) - (bit >> 3);
}

COPY_INLINE uint64_t zgc_uncolour(uint64_t pointer) {
  return pointer >> (ZGC_INVERTED != 0 ? 16 : 13 + zgc_parities(pointer));
}

/* The other ZGC maps its heap once for each colour. BPF cannot take a page fault, so it must read an object
 * through a mapping that the JVM has used for it. */
enum { ZGC_FIRST_VIEW, ZGC_REMAPPED = 2, ZGC_FINALIZABLE };
COPY_INLINE uint64_t zgc_view(const struct jvm_layout* layout, uint32_t which) {
  return (layout->zgc.offset_mask + 1) << which;
}

/* The same for all pointers to one place. */
COPY_INLINE uint64_t jvm_plain_address(const struct jvm_layout* layout, uint64_t object) {
  if (!object || layout->forwarding != JVM_ZGC_SINGLE) return object;
  return (object & layout->zgc.offset_mask) | zgc_view(layout, ZGC_FIRST_VIEW);
}

/* The integer hash by which ZGC places its entries. */
COPY_INLINE uint32_t zgc_hash(uint32_t key) {
  key = key * 32767 - 1;
  key = (key ^ key >> 12) * 5;
  key = (key ^ key >> 4) * 2057;
  return key ^ key >> 16;
}

/* Returns the new address, or `object` if it has yet to move, or 0 if the table does not cover its page. */
COPY_FUNCTION uint64_t zgc_forwarded(copy_target to, const struct jvm_layout* layout, uint64_t table,
                                     uint64_t object) {
  enum { KEY_SHIFT = 46 }; /* an entry has a bit for being in use, the new offset, and the key */
  if (!layout || !table) return 0;
  const uint64_t offset = object & layout->zgc.offset_mask;
  if (offset >> ZGC_GRANULE_SHIFT >= layout->zgc.granules) return 0;
  const uint64_t page = copy_word(to, table + (offset >> ZGC_GRANULE_SHIFT) * sizeof(uint64_t));
  if (!page) return 0;
  const uint64_t start = copy_word(to, page + layout->zgc.start);
  const uint64_t key = (offset - start) >> (copy_word(to, page + layout->zgc.alignment_shift) & 63);
  const uint64_t last = copy_word(to, page + layout->zgc.length) - 1;
  const uint64_t first = zgc_hash((uint32_t)key);
  for (uint64_t turn = 0; turn < MOST_PLAIN_TURNS; turn++) {
    const uint64_t entry = copy_word(to, page + layout->zgc.entries + ((first + turn) & last) * sizeof entry);
    if (!(entry & 1)) break;
    if (entry >> KEY_SHIFT == key) return object - offset + ((entry & ((UINT64_C(1) << KEY_SHIFT) - 1)) >> 1);
  }
  return object;
}

/* ZGC mends a pointer only when it is used or marked, which can be many collections later. */
COPY_INLINE uint64_t zgc_follow(copy_target to, const struct jvm_layout* layout, uint64_t pointer) {
  enum { YOUNG = 1, OLD = 2, OLD_TO_OLD = 0x30 };
  const struct zgc_layout* zgc = &layout->zgc;
  const bool generational = layout->forwarding == JVM_ZGC_GENERATIONAL;
  const uint64_t object = generational ? zgc_uncolour(pointer) : pointer & ~zgc_view(layout, ZGC_FINALIZABLE);
  if (!object) return 0;
  const uint64_t stale_bits = copy_word(to, zgc->stale_bits);
  if (!(pointer & stale_bits)) return object;
  uint64_t missed = generational ? zgc_parities(pointer) ^ zgc_parities(~stale_bits) : (uint64_t)OLD;
  if (missed == (YOUNG | OLD) && (pointer & OLD_TO_OLD) == OLD_TO_OLD) missed = OLD;
  uint64_t moved = missed & YOUNG ? zgc_forwarded(to, layout, zgc->young_table, object) : 0;
  if (!moved && missed & OLD) moved = zgc_forwarded(to, layout, zgc->old_table, object);
  if (!generational && moved && moved != object)
    return (moved & zgc->offset_mask) | zgc_view(layout, ZGC_REMAPPED);
  return moved ? moved : object;
}

/* For a pointer as the heap stores it, once it is 64 bits wide. */
COPY_INLINE uint64_t follow_pointer(copy_target to, const struct jvm_layout* layout, uint64_t pointer) {
  if (!pointer || layout->forwarding == JVM_NO_FORWARDING) return pointer;
  if (layout->forwarding == JVM_FORWARD_BY_MARK) return jvm_forwarded(pointer, copy_word(to, pointer));
  return zgc_follow(to, layout, pointer);
}

/* For a pointer in a stack or in compiled code. Under generational ZGC these have no colour to say whether
 * they are stale, so the result is where the object is if they are. */
COPY_INLINE uint64_t follow_stack_pointer(copy_target to, const struct jvm_layout* layout, uint64_t pointer) {
  if (!pointer || layout->forwarding != JVM_ZGC_GENERATIONAL) return follow_pointer(to, layout, pointer);
  uint64_t moved = zgc_forwarded(to, layout, layout->zgc.young_table, pointer);
  if (!moved) moved = zgc_forwarded(to, layout, layout->zgc.old_table, pointer);
  return moved ? moved : pointer;
}

/* A handle holds the address of a root, which is a pointer that the collector keeps up to date. */
COPY_FUNCTION uint64_t follow_root(copy_target to, const struct jvm_layout* layout, uint64_t root) {
  return layout ? follow_pointer(to, layout, copy_word(to, root)) : 0;
}

COPY_INLINE uint64_t follow_handle(copy_target to, const struct jvm_layout* layout, uint64_t handle) {
  return follow_root(to, layout, copy_word(to, handle));
}

COPY_FUNCTION uint64_t follow_field(copy_target to, const struct jvm_layout* layout, uint64_t object,
                                    uint32_t offset) {
  if (!layout || !object) return 0;
  /* An aligned word never reaches into a page that the object does not. */
  const uint64_t word = copy_word(to, object + (offset & ~7U));
  return follow_pointer(to, layout,
                        layout->compressed_oops ? jvm_widen(layout, word >> (offset & 4U) * 8) : word);
}
