/* What the current thread of an unmodified JVM is doing. There is no probe: the JVM's own memory says it. */
#pragma once

#include "carriers.h"
#include "hotspot_copy.h"

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct jvm_layout);
} jvms SEC(".maps");

__u64 jvm_pids[TID_WORDS];

static __always_inline struct jvm_layout* jvm_of(struct task_struct* task) {
  const __u32 pid = task->tgid;
  if (!WITH_JVMS || !(jvm_pids[pid / 64 % TID_WORDS] >> (pid % 64) & 1)) return NULL;
  return bpf_task_storage_get(&jvms, task->group_leader, NULL, 0);
}

/* Returns 0 for the JVM's own threads, which use the same slot. */
static __always_inline __u64 current_java_thread(const struct jvm_layout* layout) {
  const __u64 thread = read_word(thread_pointer(bpf_get_current_task_btf()) + layout->thread_slot);
  return thread && read_word(thread) == layout->thread_vtable ? thread : 0;
}

/* Returns whether a virtual thread is mounted, and gives its id. The JDK takes on the carrier's identity for
 * some of its own locks. While a collector compacts, the handles lead to where the objects are yet to come,
 * so ids that read alike prove nothing if they are 0. */
__noinline int has_virtual_thread(const struct jvm_layout* layout, __u64 java_thread, __u64* id) {
  if (!layout || !id || !java_thread || !read_word(java_thread + layout->continuation_entry)) return false;
  const __u64 mounted = follow_handle(NO_SLOT, layout, java_thread + layout->vthread);
  const __u64 carrier = follow_handle(NO_SLOT, layout, java_thread + layout->thread_object);
  *id = read_word(mounted + layout->thread_id);
  return mounted != carrier && (!*id || *id != read_word(carrier + layout->thread_id));
}

/* A JVM does not count mounts. But each is a new task object of the scheduler's, which the carrier's own
 * frames point to, and nothing else writes to those frames until the thread unmounts. */
__noinline __u64 hash_carrier_frames(__u64 entry) {
  enum { PIECES = 8, WORDS = 12 };
  __u64 hash = 0;
  for (__u64 piece = 0; piece < PIECES; piece++) {
    __u64 words[WORDS];
    bpf_probe_read_user(words, sizeof words, (const void*)(entry + JVM_ENTRY_SIZE + piece * sizeof words));
    for (int at = 0; at < WORDS; at++) hash = mix(hash, words[at]);
  }
  return hash | 1;
}

__noinline int look_at_java_carrier(const struct jvm_layout* layout, struct mounted* mounted) {
  if (!layout || !mounted) return 0;
  const __u64 thread = current_java_thread(layout);
  if (!has_virtual_thread(layout, thread, &mounted->thread_id)) return 0;
  mounted->identity = hash_carrier_frames(read_word(thread + layout->continuation_entry));
  mounted->subject = thread;
  mounted->collections = read_word(layout->collections);
  mounted->runtime = RUNTIME_HOTSPOT;
  return 0;
}

static __always_inline enum capture_kind monitor_event_of(enum jvm_wait operation) {
  return operation == JVM_MONITOR_ENTER ? KIND_MONITOR_ENTER : KIND_MONITOR_WAIT;
}

/* Returns whether any event is wanted for such a wait. */
static __always_inline bool choose_kind(struct wait* wait, enum jvm_wait operation, bool is_virtual) {
  const bool on_monitor = operation == JVM_MONITOR_ENTER || operation == JVM_MONITOR_WAIT;
  const bool as_monitor_event = on_monitor && is_wanted(monitor_event_of(operation));
  const enum capture_kind hold = operation == JVM_NATIVE ? KIND_BLOCKED : KIND_PINNED;
  const bool as_hold = is_virtual && operation != JVM_NOT_WAITING && is_wanted(hold);
  wait->kind = as_hold ? hold : monitor_event_of(operation);
  wait->twin = as_hold && as_monitor_event;
  return as_hold || as_monitor_event;
}

/* For a thread that is going to sleep, in a system call with that `argument` or in a page fault. Leaves
 * `wait` without an operation if the sleep is no event. */
__noinline int look_at_java_sleep(const struct jvm_layout* layout, struct wait* wait, __u64 argument,
                                  int in_fault) {
  if (!layout || !wait) return 0;
  const __u64 thread = current_java_thread(layout);
  const bool is_virtual = has_virtual_thread(layout, thread, &wait->thread_id);
  if (!is_virtual) {
    if (!is_wanted(KIND_MONITOR_ENTER) && !is_wanted(KIND_MONITOR_WAIT)) return 0;
    if (!thread || read_word(thread + layout->continuation_entry)) return 0;
    wait->thread_id = read_word(follow_handle(NO_SLOT, layout, thread + layout->vthread) + layout->thread_id);
  }
  const __u64 parker = thread + layout->parker;
  const struct jvm_facts facts = {.pending_monitor = read_word(thread + layout->pending_monitor),
                                  .waiting_monitor = read_word(thread + layout->waiting_monitor),
                                  .awaited_class = read_word(parker + JVM_PARKER_TO_AWAITED_CLASS),
                                  .thread_state = read_word(thread + layout->thread_state),
                                  .parker_condition = read_word(parker + JVM_PARKER_TO_CONDITION),
                                  .in_page_fault = in_fault};
  const enum jvm_wait operation = jvm_classify(&facts);
  if (!choose_kind(wait, operation, is_virtual)) return 0;
  if (operation == JVM_PARK && argument == parker + JVM_PARKER_TO_MUTEX) return 0; /* on its way out */

  wait->runtime = RUNTIME_HOTSPOT;
  wait->operation = operation;
  wait->subject = thread;
  wait->may_go_on = wait->may_be_further = operation != JVM_PARK;
  const __u64 enters =
      operation == JVM_MONITOR_ENTER ? read_word(read_word(parker + JVM_PARKER_TO_STATISTICS)) : 0;
  wait->identity = jvm_identify(operation, wait->thread_id, read_word(thread + layout->anchor),
                                facts.awaited_class, enters);
  /* Object.wait sleeps once in this state. Any further sleep is to take the monitor again. */
  if (operation == JVM_MONITOR_WAIT) {
    wait->may_be_further =
        (__u32)read_word(read_word(thread + layout->os_thread) + layout->os_state) != JVM_OS_OBJECT_WAIT;
  }
  return 0;
}
