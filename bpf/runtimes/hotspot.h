/* What the current thread of an unmodified JVM is doing. There is no probe: the JVM's own memory says it. */
#pragma once

#include "bpf/runtimes/answers.h"
#include "bpf/runtimes/hotspot_copy.h"

/* Returns 0 for the JVM's own threads, which use the same slot. */
static __always_inline __u64 current_java_thread(const struct jvm_layout* layout) {
  const __u64 thread = read_word(NO_SLOT, thread_pointer(bpf_get_current_task_btf()) + layout->thread_slot);
  return thread && read_word(NO_SLOT, thread) == layout->thread_vtable ? thread : 0;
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

__noinline int find_java_mounted(struct mounted* mounted, const struct jvm_layout* layout) {
  if (!layout || !mounted) return 0;
  const __u64 thread = current_java_thread(layout);
  uint64_t id = 0;
  if (!has_virtual_thread(NO_SLOT, layout, thread, &id)) return 0;
  mounted->identity = hash_carrier_frames(read_word(NO_SLOT, thread + layout->continuation_entry));
  mounted->subject = thread;
  mounted->thread_id = id;
  mounted->collections = read_word(NO_SLOT, layout->collections);
  mounted->runtime = RUNTIME_HOTSPOT;
  return 0;
}

/* `argument` is the first of the system call, unless the sleep is in a page fault. */
__noinline int classify_java_sleep(struct sleep* sleep, const struct jvm_layout* layout, __u64 argument,
                                   int in_fault, int platform_threads_too) {
  if (!layout || !sleep) return 0;
  const __u64 thread = current_java_thread(layout);
  uint64_t id = 0;
  const bool is_virtual = has_virtual_thread(NO_SLOT, layout, thread, &id);
  if (!is_virtual) {
    if (!platform_threads_too || !thread || read_word(NO_SLOT, thread + layout->continuation_entry)) return 0;
    id = read_word(NO_SLOT, follow_handle(NO_SLOT, layout, thread + layout->vthread) + layout->thread_id);
  }
  const enum capture_operation operation = java_operation_of(NO_SLOT, layout, thread, in_fault);
  if (operation == OPERATION_PARK && argument == thread + layout->park_mutex) return 0; /* on its way out */

  sleep->runtime = RUNTIME_HOTSPOT;
  sleep->operation = operation;
  sleep->subject = thread;
  sleep->thread_id = id;
  sleep->on_carrier = is_virtual;
  sleep->may_sleep_again = sleep->may_continue_previous = operation != OPERATION_PARK;
  sleep->identity = identify_java_wait(NO_SLOT, layout, thread, operation, id);
  /* Object.wait sleeps once in this state. Any further sleep is to take the monitor again. */
  if (operation == OPERATION_MONITOR_WAIT) {
    const __u64 os_thread = read_word(NO_SLOT, thread + layout->os_thread);
    sleep->may_continue_previous =
        (__u32)read_word(NO_SLOT, os_thread + layout->os_state) != JVM_OS_OBJECT_WAIT;
  }
  return 0;
}

__noinline int copy_current_java_thread(__u32 index, const struct jvm_layout* layout) {
  struct slot* slot = slot_at(index);
  if (layout && slot) copy_java_event(index, layout, &slot->header);
  return 0;
}

__noinline int name_java_waker(struct waker* waker, const struct jvm_layout* layout) {
  if (!layout || !waker) return 0;
  const __u64 java_thread = current_java_thread(layout);
  uint64_t id = 0;
  if (!has_virtual_thread(NO_SLOT, layout, java_thread, &id)) return 0;
  const __u64 thread = follow_handle(NO_SLOT, layout, java_thread + layout->vthread);
  const __u64 name = follow_field(NO_SLOT, layout, thread, layout->thread_name);
  const __u64 bytes = follow_field(NO_SLOT, layout, name, layout->string_value);
  __u64 size = smaller((__u32)read_word(NO_SLOT, bytes + layout->array_length), sizeof waker->thread_name);
  barrier_var(size);
  if (size > sizeof waker->thread_name ||
      bpf_probe_read_user(waker->thread_name, size, (const void*)(bytes + layout->array_base)) != 0)
    return 0;
  waker->thread_id = id;
  waker->name_size = size;
  waker->name_encoding =
      (__u8)read_word(NO_SLOT, name + layout->string_coder) ? ENCODING_UTF16 : ENCODING_LATIN1;
  return 0;
}
