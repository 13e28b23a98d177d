/* What the BPF programs and the decoder both know of a HotSpot JVM. Userspace discovers the layout. */
#ifndef PINTRACE_BPF_ABI_HOTSPOT_H
#define PINTRACE_BPF_ABI_HOTSPOT_H

#include <stdint.h>

#include "bpf/abi/thread_key.h"

/* These are checked against each JVM's own tables. */
enum {
  JVM_IN_NATIVE = 4,
  JVM_BLOCKED = 10,
  JVM_OS_CONDITION_WAIT = 4,
  JVM_OS_OBJECT_WAIT = 5,
  JVM_STATUS_SLEEPING = 225,
  JVM_ANONYMOUS_OWNER = 1,
  JVM_LAST_OWNER_MARK = 2, /* higher owners are threads */
  JVM_ENTRY_SIZE = 64,     /* no ContinuationEntry is larger */
  JVM_LOCK_STACK_SIZE = 8,
  JVM_THIN_LIBRARIES = 2,
  ZGC_GRANULE_SHIFT = 21
};

/* How much is copied. */
enum {
  JVM_MOST_THREADS = 16384,
  JVM_MOST_CHUNKS = 16,
  JVM_MOST_HEADERS = 1024,
  JVM_OBJECT_HEADER_SIZE = 16,
  JVM_STRING_SIZE = 32,
  JVM_MOST_NAME_BYTES = 512
};

/* How the collector lets a pointer outlive its object's move. */
enum jvm_forwarding {
  JVM_NO_FORWARDING,   /* it mends all pointers while the threads are stopped */
  JVM_FORWARD_BY_MARK, /* Shenandoah: the old copy's mark word has the new address */
  JVM_ZGC_SINGLE,      /* a table has it, and a pointer's high bits say whether to look there */
  JVM_ZGC_GENERATIONAL /* one of two tables has it, and the low bits say which */
};

/* The monitor that an object's mark word leads to, or 0. It gets one when a thread has to wait for it. */
static inline uint64_t jvm_monitor_in(uint64_t mark) { return (mark & 3) == 2 ? mark - 2 : 0; }

struct zgc_layout {
  uint64_t stale_bits; /* the address of the variable with the bits that mark a pointer as stale */
  uint64_t offset_mask;
  uint64_t young_table, old_table; /* a ZForwarding* for each granule of the heap */
  uint64_t granules;
  /* In a ZForwarding. */
  uint32_t start, alignment_shift, length, entries;
};

/* An offset of 0 stands for a member that this JVM lacks, or that failed its check. */
struct jvm_layout {
  uint64_t thread_vtable;
  uint64_t oop_base, heap_start, heap_end;
  /* Addresses of the JVM's variables. */
  uint64_t thread_list, collections, unloads;
  uint64_t in_pause; /* whether a collection has the threads stopped */
  /* The address of the class VirtualThread's state, or 0; and its value once that is initialized. */
  uint64_t virtual_threads_state, initialized;
  struct zgc_layout zgc;
  /* The code of the JDK's libraries whose every native call is one system call. */
  struct {
    uint64_t start, end;
  } thin_natives[JVM_THIN_LIBRARIES];

  struct thread_key thread_key; /* of the JavaThread* */
  uint32_t thread_size, thread_state, os_thread, os_state, anchor, pending_monitor, waiting_monitor;
  uint32_t vthread, thread_object, continuation_entry, stack_base, stack_size, lock_stack, lock_stack_base;
  uint32_t park_condition; /* -1 there unless the thread is parked */
  uint32_t park_mutex, awaited_class;
  uint32_t statistics;  /* they start with the count of contended enters */
  uint32_t owner_id;    /* without it, a monitor's owner is an OS thread, not a thread id */
  uint32_t contentions; /* in a monitor, if monitors pin: the count of the threads that are entering it */
  uint32_t monitor_object, monitor_owner, stack_locker, class_init_thread, list_length, list_threads;

  /* Java fields. */
  uint32_t thread_holder, thread_status; /* without a holder, the status is in the thread itself */
  uint32_t thread_id, thread_name, string_value, string_coder, array_length, array_base;
  uint32_t continuation, tail, chunk_sp, chunk_parent, chunk_base;
  uint32_t chunk_end, chunk_arguments; /* a chunk's frames end at the first's value less the second's */
  uint32_t carrier_object_size;

  uint32_t compressed_oops, oop_shift, forwarding;
};

/* The offsets of the fields and elements that lead from one object to another. A 0 ends them. */
enum { JVM_LONGEST_PATH = 6 };
struct jvm_path {
  uint32_t steps[JVM_LONGEST_PATH];
};

/* One of Netty's loops. Objects move, so each is found anew from the thread. */
struct netty_layout {
  uint64_t java_thread;
  struct jvm_path to_loop;
  struct jvm_path to_poller, to_events; /* from the loop, to the objects with the next two */
  uint32_t poller_fd, events_address;   /* of its epoll instance, and of the array that this fills */
  int32_t last_poller_fd;               /* it seldom changes */
  uint32_t most_events;
  uint32_t thread, state, task_queue; /* in the loop */
  int32_t first_ending_state;
  uint32_t tasks_taken; /* in the queue, of a field that changes whenever a task is taken; or 0 */
  uint32_t reserved;
};

#endif
