/* What the BPF programs and the decoder both know of a HotSpot JVM. Userspace discovers the layout. */
#ifndef PINTRACE_BPF_HOTSPOT_LAYOUT_H
#define PINTRACE_BPF_HOTSPOT_LAYOUT_H

#include "records.h"

/* These are checked against each JVM's own tables. */
enum { JVM_IN_NATIVE = 4, JVM_BLOCKED = 10, JVM_OS_OBJECT_WAIT = 5 };

/* Members that the JVM does not export, as offsets from a neighbour. */
enum {
  JVM_PARKER_TO_STATISTICS = -8, /* which start with the count of contended enters */
  JVM_PARKER_TO_CONDITION = 4,   /* -1 unless the thread is parked */
  JVM_PARKER_TO_MUTEX = 8,
  JVM_PARKER_TO_AWAITED_CLASS = 144,
  JVM_ENTRY_TO_PIN_COUNT = 56,
  JVM_ENTRY_SIZE = 64
};

enum {
  JVM_MOST_THREADS = 16384,
  JVM_MOST_CHUNKS = 16,
  JVM_MOST_HEADERS = 1024,
  JVM_LOCK_STACK_SIZE = 8,
  JVM_OBJECT_HEADER_SIZE = 16,
  JVM_STRING_SIZE = 32,
  JVM_CARRIER_OBJECT_SIZE = 192,
  JVM_MOST_NAME_BYTES = 512,
  JVM_ANONYMOUS_OWNER = 1,
  JVM_LAST_OWNER_MARK = 2 /* higher owners are threads */
};

struct jvm_layout {
  uint64_t thread_vtable;
  uint64_t oop_base, heap_start, heap_end;
  /* Addresses of the JVM's variables. */
  uint64_t thread_list, collections, unloads, stale_pointer_mask;

  uint32_t thread_slot; /* from the thread pointer to the JavaThread* */
  uint32_t thread_size, thread_state, os_thread, os_state, anchor, pending_monitor, waiting_monitor;
  uint32_t vthread, thread_object, continuation_entry, parker, stack_base, stack_size, lock_stack,
      lock_stack_base;
  uint32_t owner_id; /* 0 where a monitor's owner is an OS thread, not a thread id */
  uint32_t monitor_object, monitor_owner, class_init_thread, list_length, list_threads;

  /* Java fields. */
  uint32_t thread_id, thread_name, string_value, array_length, array_base;
  uint32_t continuation, tail, chunk_sp, chunk_bottom, chunk_parent, chunk_base;

  uint32_t compressed_oops, oop_shift, coloured_oops, forwarding;
};

enum jvm_wait { JVM_NOT_WAITING, JVM_PARK, JVM_MONITOR_ENTER, JVM_MONITOR_WAIT, JVM_CLASS_INIT, JVM_NATIVE };

/* Of a carrier that is asleep with a virtual thread mounted. */
struct jvm_facts {
  uint64_t pending_monitor, waiting_monitor, awaited_class;
  uint32_t thread_state;
  int32_t parker_condition;
  uint32_t in_page_fault;
};

/* Whatever is left over is the JVM's own doing: a safepoint, a collection, one of its locks. */
static inline enum jvm_wait jvm_classify(const struct jvm_facts* facts) {
  if (facts->thread_state == JVM_IN_NATIVE || (facts->in_page_fault && facts->thread_state != JVM_BLOCKED))
    return JVM_NATIVE;
  if (facts->thread_state != JVM_BLOCKED) return JVM_NOT_WAITING;
  if (facts->awaited_class) return JVM_CLASS_INIT;
  if (facts->waiting_monitor) return JVM_MONITOR_WAIT;
  if (facts->pending_monitor) return JVM_MONITOR_ENTER;
  return facts->parker_condition != -1 ? JVM_PARK : JVM_NOT_WAITING;
}

/* The same for all sleeps of one wait. `contended_enters` is the thread's count of them. */
static inline uint64_t jvm_identify(enum jvm_wait operation, uint64_t thread_id, uint64_t anchor,
                                    uint64_t awaited_class, uint64_t contended_enters) {
  const uint64_t which = operation == JVM_MONITOR_ENTER ? contended_enters : awaited_class;
  return mix(mix(mix(operation, thread_id), anchor), which);
}

/* Generational ZGC keeps colour below the address. Which of bits 12 to 15 is set says where that ends. */
static inline uint64_t jvm_uncolour(const struct jvm_layout* layout, uint64_t pointer) {
  const uint64_t bit = (pointer >> 12) & 15;
  return layout->coloured_oops ? pointer >> (13 + (bit >> 1) - (bit >> 3)) : pointer;
}

static inline uint64_t jvm_widen(const struct jvm_layout* layout, uint32_t narrow) {
  return narrow ? layout->oop_base + ((uint64_t)narrow << (layout->oop_shift & 63)) : 0;
}

/* Shenandoah leaves the new address of a moved object in the old one's mark word. */
static inline uint64_t jvm_forwarded(uint64_t object, uint64_t mark) {
  return (mark & 3) == 3 && mark > 7 ? mark & ~UINT64_C(7) : object;
}

#endif
