/* Copies what explains a virtual thread's wait. For BPF and for userspace. Objects move, so whatever is in
 * the Java heap must be copied now. Class metadata and compiled code stay put, and the decoder reads them
 * from the live JVM. */
#pragma once

#include "bpf/runtimes/hotspot_waits.h"

/* The class, id and name of a java.lang.Thread. */
COPY_INLINE void copy_java_identity(copy_target to, const struct jvm_layout* layout, uint64_t thread) {
  copy_region(to, thread, layout->thread_id + sizeof(uint64_t));
  const uint64_t name = follow_field(to, layout, thread, layout->thread_name);
  copy_region(to, name, JVM_STRING_SIZE);
  const uint64_t bytes = follow_field(to, layout, name, layout->string_value);
  const uint32_t length = (uint32_t)read_word(to, bytes + layout->array_length);
  copy_region(to, bytes,
              layout->array_base + (length < JVM_MOST_NAME_BYTES ? length : (uint32_t)JVM_MOST_NAME_BYTES));
}

/* Returns the java.lang.Thread that a handle's root leads to. */
COPY_FUNCTION uint64_t copy_java_thread(copy_target to, const struct jvm_layout* layout, uint64_t root) {
  if (!layout) return 0;
  const uint64_t thread = follow_root(to, layout, root);
  if (thread) copy_java_identity(to, layout, thread);
  return thread;
}

/* The index of the word at which a chunk's frames end. */
COPY_INLINE uint32_t chunk_end_of(copy_target to, const struct jvm_layout* layout, uint64_t chunk) {
  const uint64_t arguments = layout->chunk_arguments ? read_word(to, chunk + layout->chunk_arguments) : 0;
  return (uint32_t)(read_word(to, chunk + layout->chunk_end) - arguments);
}

/* After an unmount, only the newest frames come back to the carrier. The rest stay in the heap. Returns the
 * next older chunk. */
COPY_FUNCTION uint64_t copy_chunk(copy_target to, const struct jvm_layout* layout, uint64_t chunk) {
  if (!layout || !chunk) return 0;
  copy_region(to, chunk, layout->chunk_base + sizeof(uint64_t));
  const uint64_t parent = follow_field(to, layout, chunk, layout->chunk_parent);
  const uint64_t sp = (uint32_t)read_word(to, chunk + layout->chunk_sp);
  const uint64_t end = chunk_end_of(to, layout, chunk);
  const uint64_t words = chunk + layout->chunk_base;
  if (sp < end) copy_range(to, words + (sp - 2) * sizeof(uint64_t), words + end * sizeof(uint64_t));
  return parent;
}

COPY_FUNCTION uint32_t copy_header(copy_target to, const struct jvm_layout* layout, uint64_t address) {
  if (!layout) return 0;
  if (layout->forwarding >= JVM_ZGC_SINGLE) {
    const uint64_t moved = follow_stack_pointer(to, layout, address);
    if (moved != address) copy_region(to, moved, JVM_OBJECT_HEADER_SIZE);
  }
  const uint32_t header = copy_guessed_region(to, address, JVM_OBJECT_HEADER_SIZE);
  const uint64_t monitor = layout->contentions ? jvm_monitor_in(copied_word(to, header, 0)) : 0;
  if (monitor) copy_word(to, monitor + layout->contentions);
  return header != 0;
}

struct header_copy {
  const struct jvm_layout* layout;
  uint64_t latest; /* frames that follow each other often have the same object */
  uint32_t misses[4];
  copy_target to;
  uint32_t first, headers_left;
};

COPY_INLINE bool may_be_object(const struct jvm_layout* layout, uint64_t address) {
  return address >= layout->heap_start && address < layout->heap_end && address % 8 == 0;
}

COPY_INLINE uint32_t copy_header_if_object(struct header_copy* copy, uint64_t address) {
  if (!may_be_object(copy->layout, address) || address == copy->latest) return 0;
  const uint32_t copied = copy_header(copy->to, copy->layout, address);
  if (copied) copy->latest = address;
  return copied;
}

/* The low half of a return address, or of any other pointer, may pass for a compressed one into a part of the
 * heap that is not in use. Reading there is a fault, as slow as twenty reads, so its neighbours are not
 * tried.
 */
COPY_INLINE uint32_t copy_header_of_low_half(struct header_copy* copy, uint64_t word) {
  enum { NEIGHBOURHOOD_SHIFT = 22 };
  const uint64_t address = jvm_widen(copy->layout, word);
  if (!may_be_object(copy->layout, address) || address == copy->latest) return 0;
  const uint32_t place = (uint32_t)(word >> NEIGHBOURHOOD_SHIFT);
  uint32_t* misses = copy->misses;
  if (word >> 32 && (place == misses[0] || place == misses[1] || place == misses[2] || place == misses[3]))
    return 0;
  if (copy_header_if_object(copy, address)) return 1;
  for (int older = 3; older > 0; older--) misses[older] = misses[older - 1];
  misses[0] = place;
  return 0;
}

COPY_STEP long copy_next_headers(uint32_t turn, struct header_copy* copy) {
  const struct jvm_layout* layout = copy->layout;
  const uint64_t word = copied_word(copy->to, copy->first, turn * 8);
  if (!word || word == copy->latest) return 0;
  uint32_t copied = copy_header_if_object(copy, word);
  if (!copied && layout->forwarding == JVM_ZGC_GENERATIONAL)
    copied = copy_header_if_object(copy, zgc_uncolour(word));
  if (!copied && layout->compressed_oops) {
    copied = copy_header_of_low_half(copy, word);
    copied += copy_header_if_object(copy, jvm_widen(layout, word >> 32));
  }
  if (copied >= copy->headers_left) return 1;
  copy->headers_left -= copied;
  return 0;
}
REPEATABLE(copy_next_headers)

/* `native_sp` is where the native frames on top start, or 0 to leave them out. */
COPY_FUNCTION int copy_java_stack(copy_target to, const struct jvm_layout* layout, uint64_t java_thread,
                                  uint64_t thread, uint64_t native_sp) {
  if (!layout) return 0;
  const uint64_t entry = continuation_entry_of(to, layout, java_thread);
  uint64_t chunk = follow_field(
      to, layout, follow_field(to, layout, entry ? thread : 0, layout->continuation), layout->tail);
  copy_region(to, entry, JVM_ENTRY_SIZE);

  struct header_copy headers = {layout, 0, {0}, to, copied_size(to), JVM_MOST_HEADERS};
  copy_range(to,
             native_sp ? native_sp : read_thread_word(to, java_thread, layout->anchor) - 2 * sizeof(uint64_t),
             entry ? entry : read_thread_word(to, java_thread, layout->stack_base));
  for (int count = 0; count < JVM_MOST_CHUNKS && chunk; count++) chunk = copy_chunk(to, layout, chunk);
  /* Only the decoder can tell which words are locked objects, so it gets the class of all that may be. */
  repeat((copied_size(to) - headers.first) / 8, copy_next_headers, &headers);
  return 0;
}

/* The header's `subject` is a JavaThread that is asleep or is the current task. Its `thread` becomes the
 * JavaThread that owns what the subject waits for. */
COPY_INLINE void copy_java_event(copy_target to, const struct jvm_layout* layout,
                                 struct capture_header* header) {
  const uint64_t java_thread = header->subject;
  const uint32_t operation = header->operation;
  copy_region(to, java_thread, layout->thread_size);
  copy_word(to, layout->collections);
  copy_word(to, layout->unloads);
  if (operation == OPERATION_MONITOR_ENTER || operation == OPERATION_MONITOR_WAIT) {
    const bool entering = operation == OPERATION_MONITOR_ENTER;
    const uint64_t monitor =
        read_thread_word(to, java_thread, (entering ? layout->pending_monitor : layout->waiting_monitor));
    const uint64_t object = monitor ? follow_handle(to, layout, monitor + layout->monitor_object) : 0;
    copy_region(to, object, JVM_OBJECT_HEADER_SIZE);
    if (entering && monitor) header->thread = find_monitor_owner(to, layout, monitor, object);
  } else if (operation == OPERATION_CLASS_INIT) {
    header->thread = read_word(to, awaited_class_of(to, layout, java_thread) + layout->class_init_thread);
  }
  if (header->thread) copy_java_thread(to, layout, copy_word(to, header->thread + layout->vthread));
  const uint64_t carrier =
      copy_java_thread(to, layout, read_thread_word(to, java_thread, layout->thread_object));
  /* The carrier's own object says whether the JDK has added a spare carrier in its place. */
  if (operation == OPERATION_NATIVE) copy_region(to, carrier, layout->carrier_object_size);
  copy_java_stack(to, layout, java_thread,
                  copy_java_thread(to, layout, read_thread_word(to, java_thread, layout->vthread)),
                  operation == OPERATION_NATIVE ? header->registers.sp : 0);
}
