/* Copies what explains a virtual thread's wait. Objects move, so whatever is in the Java heap must be copied
 * now; class metadata and compiled code stay put, and the decoder reads them from the live JVM. Every pointer
 * that is followed is copied too, so that the decoder can follow it again. */
#pragma once

#include "capture.h"
#include "hotspot_layout.h"

/* With NO_SLOT, it only reads. */
__noinline __u64 copy_word(__u32 index, __u64 address) {
  const __u64 word = read_word(address);
  struct slot* slot = slot_at(index);
  struct capture_region* region = slot && address ? next_region(slot, address, sizeof word) : NULL;
  if (region) {
    *(__u64*)(region + 1) = word;
    keep_region(slot, region, sizeof word);
  }
  return word;
}

static __always_inline __u64 current_copy(__u32 index, const struct jvm_layout* layout, __u64 object) {
  return object && layout->forwarding ? jvm_forwarded(object, copy_word(index, object)) : object;
}

__noinline __u64 follow_handle(__u32 index, const struct jvm_layout* layout, __u64 handle) {
  if (!layout) return 0;
  return current_copy(index, layout, jvm_uncolour(layout, copy_word(index, copy_word(index, handle))));
}

__noinline __u64 follow_field(__u32 index, const struct jvm_layout* layout, __u64 object, __u32 offset) {
  if (!layout || !object) return 0;
  const __u64 word = copy_word(index, object + offset);
  return current_copy(index, layout,
                      layout->compressed_oops ? jvm_widen(layout, word) : jvm_uncolour(layout, word));
}

/* Returns the java.lang.Thread that the JavaThread is running. */
__noinline __u64 copy_java_identity(__u32 index, const struct jvm_layout* layout, __u64 java_thread) {
  if (!layout || !java_thread) return 0;
  const __u64 thread = follow_handle(index, layout, java_thread + layout->vthread);
  copy_region(index, thread, JVM_OBJECT_HEADER_SIZE);
  copy_word(index, thread + layout->thread_id);
  const __u64 name = follow_field(index, layout, thread, layout->thread_name);
  copy_region(index, name, JVM_STRING_SIZE);
  const __u64 bytes = follow_field(index, layout, name, layout->string_value);
  const __u32 length = read_word(bytes + layout->array_length);
  copy_region(index, bytes,
              layout->array_base + (length < JVM_MOST_NAME_BYTES ? length : JVM_MOST_NAME_BYTES));
  return thread;
}

struct owner_search {
  const struct jvm_layout* layout;
  __u64 threads, owner, object, found;
};

__noinline int has_on_lock_stack(const struct jvm_layout* layout, __u64 thread, __u64 object) {
  __u64 locked[JVM_LOCK_STACK_SIZE];
  if (!layout) return false;
  const __u32 first = layout->lock_stack + layout->lock_stack_base;
  const __u32 top = read_word(thread + layout->lock_stack);
  bpf_probe_read_user(locked, sizeof locked, (const void*)(thread + first));
  for (__u32 at = 0; at < JVM_LOCK_STACK_SIZE; at++) {
    if (first + at * sizeof(__u64) < top && locked[at] == object) return true;
  }
  return false;
}

static long try_as_owner(__u32 position, struct owner_search* search) {
  const struct jvm_layout* layout = search->layout;
  const __u64 thread = read_word(search->threads + position * sizeof(__u64));
  bool owns = thread == search->owner;
  if (search->owner == JVM_ANONYMOUS_OWNER) {
    owns = has_on_lock_stack(layout, thread, search->object);
  } else if (layout->owner_id) {
    owns = read_word(thread + layout->owner_id) == search->owner;
  } else if (!owns) { /* the owner may be an address in the thread's stack */
    owns = read_word(thread + layout->stack_base) - search->owner < read_word(thread + layout->stack_size);
  }
  if (owns) search->found = thread;
  return owns;
}

/* Returns the JavaThread that runs the monitor's owner, or 0. */
__noinline __u64 copy_monitor(__u32 index, const struct jvm_layout* layout, __u64 monitor, int with_owner) {
  if (!layout || !monitor) return 0;
  struct owner_search search = {.layout = layout,
                                .object = follow_handle(index, layout, monitor + layout->monitor_object)};
  copy_region(index, search.object, JVM_OBJECT_HEADER_SIZE);
  search.owner = with_owner ? copy_word(index, monitor + layout->monitor_owner) : 0;
  if (!search.owner) return 0;
  const __u64 list = read_word(layout->thread_list);
  const __u32 count = read_word(list + layout->list_length);
  search.threads = read_word(list + layout->list_threads);
  bpf_loop(count < JVM_MOST_THREADS ? count : JVM_MOST_THREADS, try_as_owner, &search, 0);
  return search.found;
}

/* After an unmount, only the newest frames come back to the carrier. The rest stay in the heap. */
__noinline __u64 copy_chunk(__u32 index, const struct jvm_layout* layout, __u64 chunk) {
  if (!layout || !chunk) return 0;
  copy_region(index, chunk, layout->chunk_base);
  const __u64 parent = follow_field(index, layout, chunk, layout->chunk_parent);
  const __u32 sp = read_word(chunk + layout->chunk_sp);
  const __u32 bottom = read_word(chunk + layout->chunk_bottom);
  const __u64 words = chunk + layout->chunk_base;
  if (sp < bottom) copy_range(index, words + (sp - 2ULL) * sizeof(__u64), words + bottom * sizeof(__u64));
  return parent;
}

__noinline int copy_header_if_object(__u32 index, const struct jvm_layout* layout, __u64 address) {
  if (!layout || address % 8 != 0 || address < layout->heap_start || address >= layout->heap_end) return 0;
  return copy_region(index, address, JVM_OBJECT_HEADER_SIZE) != 0;
}

struct header_copy {
  const struct jvm_layout* layout;
  __u32 index, first, headers_left;
};

static long copy_next_headers(__u32 step, struct header_copy* copy) {
  const struct jvm_layout* layout = copy->layout;
  struct slot* slot = slot_at(copy->index);
  __u64 offset = copy->first + step * sizeof(__u64);
  barrier_var(offset);
  if (!slot || offset > CAPTURE_BODY_SIZE) return 1;
  const __u64 word = *(__u64*)(slot->body + offset);
  if (!word) return 0;
  __u32 copied = copy_header_if_object(copy->index, layout, word);
  if (!copied && layout->coloured_oops)
    copied = copy_header_if_object(copy->index, layout, jvm_uncolour(layout, word));
  if (!copied && layout->compressed_oops) {
    copied = copy_header_if_object(copy->index, layout, jvm_widen(layout, word)) +
             copy_header_if_object(copy->index, layout, jvm_widen(layout, word >> 32));
  }
  if (copied >= copy->headers_left) return 1;
  copy->headers_left -= copied;
  return 0;
}

/* `native_sp` is where the native frames on top start, or 0 to leave them out. */
__noinline int copy_java_stack(__u32 index, const struct jvm_layout* layout, __u64 java_thread,
                               __u64 native_sp) {
  struct slot* slot = slot_at(index);
  if (!layout || !slot) return 0;
  const __u64 thread = copy_java_identity(index, layout, java_thread);
  const __u64 entry = read_word(java_thread + layout->continuation_entry);
  __u64 chunk = follow_field(
      index, layout, follow_field(index, layout, entry ? thread : 0, layout->continuation), layout->tail);
  copy_word(index, entry + JVM_ENTRY_TO_PIN_COUNT);

  struct header_copy headers = {layout, index, slot->header.body_size, JVM_MOST_HEADERS};
  copy_range(index, native_sp ?: read_word(java_thread + layout->anchor) - 2 * sizeof(__u64),
             entry ? entry + JVM_ENTRY_SIZE : read_word(java_thread + layout->stack_base));
  for (int count = 0; count < JVM_MOST_CHUNKS && chunk; count++) chunk = copy_chunk(index, layout, chunk);
  /* Only the decoder can tell which words are locked objects, so it gets the class of all that may be. */
  bpf_loop((slot->header.body_size - headers.first) / sizeof(__u64), copy_next_headers, &headers, 0);
  return 0;
}

/* For the current task. The header's `subject` is its JavaThread; `thread` becomes that of whoever holds it
 * up. */
__noinline int copy_java_wait(__u32 index, const struct jvm_layout* layout) {
  struct slot* slot = slot_at(index);
  if (!layout || !slot) return 0;
  const __u64 java_thread = slot->header.subject;
  const __u32 wait = slot->header.operation;
  copy_region(index, java_thread, layout->thread_size);
  copy_word(index, layout->collections);
  copy_word(index, layout->unloads);
  copy_word(index, layout->stale_pointer_mask);
  if (wait == JVM_MONITOR_ENTER || wait == JVM_MONITOR_WAIT) {
    const __u32 field = wait == JVM_MONITOR_ENTER ? layout->pending_monitor : layout->waiting_monitor;
    slot->header.thread =
        copy_monitor(index, layout, read_word(java_thread + field), wait == JVM_MONITOR_ENTER);
  } else if (wait == JVM_CLASS_INIT) {
    const __u64 awaited = read_word(java_thread + layout->parker + JVM_PARKER_TO_AWAITED_CLASS);
    slot->header.thread = read_word(awaited + layout->class_init_thread);
  } else if (wait == JVM_NATIVE) { /* the carrier's own object says whether it has a stand-in */
    copy_region(index, follow_handle(index, layout, java_thread + layout->thread_object),
                JVM_CARRIER_OBJECT_SIZE);
  }
  copy_java_identity(index, layout, slot->header.thread);
  return copy_java_stack(index, layout, java_thread, wait == JVM_NATIVE ? slot->header.registers.sp : 0);
}
