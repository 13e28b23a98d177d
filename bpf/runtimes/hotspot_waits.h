/* Reads what a thread of a JVM runs, what it waits for, and who owns that. For BPF and for userspace. */
#pragma once

#include "bpf/runtimes/hotspot_pointers.h"

/* 0 unless the thread runs a continuation. */
COPY_INLINE uint64_t continuation_entry_of(copy_target to, const struct jvm_layout* layout,
                                           uint64_t java_thread) {
  return layout->continuation_entry ? read_thread_word(to, java_thread, layout->continuation_entry) : 0;
}

/* Of the thread that it runs. */
COPY_INLINE uint64_t java_thread_id(copy_target to, const struct jvm_layout* layout, uint64_t java_thread) {
  return read_word(to, follow_handle(to, layout, java_thread + layout->vthread) + layout->thread_id);
}

/* Returns whether a virtual thread is mounted, and gives its id. The JDK takes on the carrier's identity for
 * some of its own locks. While a collector compacts, the handles lead to where the objects are yet to come,
 * so ids that read alike prove nothing if they are 0. */
COPY_INLINE bool has_virtual_thread(copy_target to, const struct jvm_layout* layout, uint64_t java_thread,
                                    uint64_t* id) {
  if (!java_thread || !continuation_entry_of(to, layout, java_thread)) return false;
  const uint64_t mounted = follow_handle(to, layout, java_thread + layout->vthread);
  const uint64_t carrier = follow_handle(to, layout, java_thread + layout->thread_object);
  *id = read_word(to, mounted + layout->thread_id);
  return mounted != carrier && (!*id || *id != read_word(to, carrier + layout->thread_id));
}

COPY_INLINE uint64_t awaited_class_of(copy_target to, const struct jvm_layout* layout, uint64_t java_thread) {
  return layout->awaited_class ? read_thread_word(to, java_thread, layout->awaited_class) : 0;
}

/* For a thread that is asleep. Whatever is left over is the JVM's own doing: a safepoint, a collection, one
 * of its locks. */
COPY_INLINE enum capture_operation java_operation_of(copy_target to, const struct jvm_layout* layout,
                                                     uint64_t java_thread, bool in_page_fault) {
  const uint32_t state = (uint32_t)read_thread_word(to, java_thread, layout->thread_state);
  if (state == JVM_IN_NATIVE || (in_page_fault && state != JVM_BLOCKED)) return OPERATION_NATIVE;
  if (state != JVM_BLOCKED) return OPERATION_NONE;
  if (awaited_class_of(to, layout, java_thread)) return OPERATION_CLASS_INIT;
  if (read_thread_word(to, java_thread, layout->waiting_monitor)) return OPERATION_MONITOR_WAIT;
  if (read_thread_word(to, java_thread, layout->pending_monitor)) return OPERATION_MONITOR_ENTER;
  const bool parked =
      layout->park_condition && (int32_t)read_thread_word(to, java_thread, layout->park_condition) != -1;
  return parked ? OPERATION_PARK : OPERATION_NONE;
}

/* For a platform thread that is asleep for none of those. Its status still says so at a safepoint that
 * follows. */
COPY_FUNCTION int is_in_thread_sleep(copy_target to, const struct jvm_layout* layout, uint64_t java_thread) {
  if (!layout) return false;
  const uint64_t os_thread = read_thread_word(to, java_thread, layout->os_thread);
  if ((uint32_t)read_word(to, os_thread + layout->os_state) != JVM_OS_CONDITION_WAIT) return false;
  const uint64_t thread = follow_handle(to, layout, java_thread + layout->thread_object);
  const uint64_t holder =
      layout->thread_holder ? follow_field(to, layout, thread, layout->thread_holder) : thread;
  return (uint32_t)read_word(to, holder + layout->thread_status) == JVM_STATUS_SLEEPING;
}

/* The same for all sleeps of one wait. */
COPY_INLINE uint64_t identify_java_wait(copy_target to, const struct jvm_layout* layout, uint64_t java_thread,
                                        enum capture_operation operation, uint64_t thread_id) {
  uint64_t which = operation == OPERATION_CLASS_INIT ? awaited_class_of(to, layout, java_thread) : 0;
  if (operation == OPERATION_MONITOR_ENTER && layout->statistics)
    which = read_word(to, read_thread_word(to, java_thread, layout->statistics));
  return mix(mix(mix(operation, thread_id), read_thread_word(to, java_thread, layout->anchor)), which);
}

struct owner_search {
  const struct jvm_layout* layout;
  uint64_t threads, owner, object, stack_address, found;
  copy_target to;
};

COPY_FUNCTION int has_on_lock_stack(copy_target to, const struct jvm_layout* layout, uint64_t thread,
                                    uint64_t object) {
  if (!layout) return false;
  const uint64_t end = thread + (uint32_t)read_word(to, thread + layout->lock_stack);
  uint64_t entry = thread + layout->lock_stack + layout->lock_stack_base;
  for (int count = 0; count < JVM_LOCK_STACK_SIZE && entry < end; count++, entry += sizeof entry) {
    const uint64_t locked = read_word(to, entry);
    const uint64_t moved = follow_stack_pointer(to, layout, locked);
    if (locked == object || jvm_plain_address(layout, moved) == jvm_plain_address(layout, object))
      return true;
  }
  return false;
}

COPY_STEP long try_as_owner(uint32_t position, struct owner_search* search) {
  const struct jvm_layout* layout = search->layout;
  const uint64_t thread = read_word(search->to, search->threads + position * sizeof(uint64_t));
  bool owns = false;
  if (search->stack_address) {
    owns = thread == search->stack_address ||
           read_word(search->to, thread + layout->stack_base) - search->stack_address <
               read_word(search->to, thread + layout->stack_size);
  } else if (search->owner == JVM_ANONYMOUS_OWNER) {
    owns = has_on_lock_stack(search->to, layout, thread, search->object);
  } else {
    owns = read_word(search->to, thread + layout->owner_id) == search->owner;
  }
  if (owns) search->found = thread;
  return owns;
}
REPEATABLE(try_as_owner)

/* Returns the JavaThread that runs the owner of `object`'s monitor, or 0. The monitor names its owner by a
 * thread id, a JavaThread or an address in a stack, or leaves it to the owner to remember. */
COPY_FUNCTION uint64_t find_monitor_owner(copy_target to, const struct jvm_layout* layout, uint64_t monitor,
                                          uint64_t object) {
  if (!layout) return 0;
  struct owner_search search = {layout, 0, copy_word(to, monitor + layout->monitor_owner), object, 0, 0, to};
  if (!search.owner) return 0;
  if (search.owner != JVM_ANONYMOUS_OWNER && !layout->owner_id) search.stack_address = search.owner;
  if (search.owner == JVM_ANONYMOUS_OWNER && layout->stack_locker)
    search.stack_address = read_word(to, monitor + layout->stack_locker);
  const uint64_t list = read_word(to, layout->thread_list);
  const uint32_t count = (uint32_t)read_word(to, list + layout->list_length);
  search.threads = read_word(to, list + layout->list_threads);
  repeat(count < JVM_MOST_THREADS ? count : (uint32_t)JVM_MOST_THREADS, try_as_owner, &search);
  return search.found;
}
