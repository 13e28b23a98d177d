/* What the current thread of an unmodified JVM is doing. There is no probe: the JVM's own memory says it. */
#pragma once

#include "bpf/runtimes/answers.h"
#include "bpf/runtimes/hotspot_copy.h"

/* What an earlier look at a task has found, which spares the later ones most of their reads. */
struct known_java_thread {
  __u64 address;
  __u64 own_id;      /* of its own java.lang.Thread, or 0 */
  __u64 empty_sleep; /* a hash of when and where it last slept with no continuation */
};

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct known_java_thread);
} java_threads SEC(".maps");

static __always_inline struct known_java_thread* known_java_thread(__u64 flags) {
  return bpf_task_storage_get(&java_threads, bpf_get_current_task_btf(), NULL, flags);
}

static __always_inline __u64 hash_of_sleep(void) {
  const struct system_call call = system_call_of(bpf_get_current_task_btf());
  return mix(hash_of_call(&call), bpf_jiffies64());
}

/* A thread that sleeps at the same depth as a moment ago has mounted nothing since. */
static __always_inline bool sleeps_empty_again(void) {
  const struct known_java_thread* known = known_java_thread(0);
  return known && known->empty_sleep == hash_of_sleep();
}

static __always_inline bool has_no_continuation(const struct jvm_layout* layout) {
  struct known_java_thread* known = known_java_thread(0);
  if (!known) return !layout->continuation_entry;
  if (layout->continuation_entry && read_word(NO_SLOT, known->address + layout->continuation_entry))
    return false;
  known->empty_sleep = hash_of_sleep();
  return true;
}

static __always_inline bool open_java_thread(const struct jvm_layout* layout, __u64 thread) {
  const struct window* window = thread ? open_window(WINDOW_ON_THREAD, thread, layout->thread_size) : NULL;
  return window && window->words[0] == layout->thread_vtable;
}

/* Opens the window on it. Returns 0 for the JVM's own threads, which use the same key. */
__noinline __u64 current_java_thread(const struct jvm_layout* layout) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct known_java_thread* known = known_java_thread(0);
  if (!layout) return 0;
  /* A native thread can detach, and its JavaThread's memory go to another, which has another stack. */
  if (known && open_java_thread(layout, known->address) &&
      word_of_thread(known->address, layout->stack_base) - entry_of(task)->ENTRY_SP <
          word_of_thread(known->address, layout->stack_size))
    return known->address;
  const __u64 thread = value_of_key(NO_SLOT, &layout->thread_key, thread_pointer(task));
  if (!open_java_thread(layout, thread)) {
    if (known) bpf_task_storage_delete(&java_threads, task);
    return 0;
  }
  known = known_java_thread(BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (known) *known = (struct known_java_thread){thread, 0, 0};
  return thread;
}

/* has_virtual_thread for the current one, in fewer reads. */
static __always_inline bool runs_virtual_thread(const struct jvm_layout* layout, __u64 thread, uint64_t* id) {
  if (!thread || !continuation_entry_of(NO_SLOT, layout, thread)) return false;
  struct known_java_thread* known = known_java_thread(0);
  if (known && known->own_id) {
    *id = read_word(
        NO_SLOT, follow_root(NO_SLOT, layout, word_of_thread(thread, layout->vthread)) + layout->thread_id);
    if (*id) return *id != known->own_id;
  } else if (known && !(__u8)read_word(NO_SLOT, layout->in_pause)) {
    known->own_id = read_word(
        NO_SLOT, follow_handle(NO_SLOT, layout, thread + layout->thread_object) + layout->thread_id);
  }
  return has_virtual_thread(NO_SLOT, layout, thread, id);
}

enum { HASHED_SIZE = 768 };

/* Two hashes side by side take half as long, since each step must wait for the one before. */
__noinline __u64 hash_frames(__u32 use, __u64 start) {
  const struct window* window = open_window(use, start, HASHED_SIZE);
  __u64 even = 0, odd = 0;
#pragma nounroll
  for (__u64 at = 0; window && at < HASHED_SIZE / sizeof(__u64); at += 2) {
    even = mix(even, window->words[at]);
    odd = mix(odd, window->words[at + 1]);
  }
  return mix(mix(0, even), odd) | 1;
}

/* A JVM does not count mounts. But each is a new task object of the scheduler's, which the carrier's own
 * frames point to, and nothing else writes to those frames until the thread unmounts. */
static __always_inline __u64 hash_carrier_frames(__u64 entry) {
  return hash_frames(WINDOW_ON_CARRIER_FRAMES, entry + JVM_ENTRY_SIZE);
}

__noinline int find_java_mounted(struct mounted* mounted, const struct jvm_layout* layout) {
  if (!layout || !mounted) return 0;
  const __u64 thread = current_java_thread(layout);
  uint64_t id = 0;
  if (!runs_virtual_thread(layout, thread, &id)) return 0;
  mounted->identity = hash_carrier_frames(continuation_entry_of(NO_SLOT, layout, thread));
  mounted->subject = thread;
  mounted->thread_id = id;
  mounted->collections = read_word(NO_SLOT, layout->collections);
  mounted->runtime = RUNTIME_HOTSPOT;
  return 0;
}

/* `argument` is the first of the system call, unless the sleep is in a page fault. A loop's sleep has its
 * `on_loop` set already. */
__noinline int classify_java_sleep(struct sleep* sleep, const struct jvm_layout* layout, __u64 argument,
                                   int in_fault, int platform_threads_too) {
  if (!layout || !sleep) return 0;
  const __u64 thread = current_java_thread(layout);
  uint64_t id = 0;
  const bool is_virtual = runs_virtual_thread(layout, thread, &id);
  if (!is_virtual) {
    if (!platform_threads_too || !thread || continuation_entry_of(NO_SLOT, layout, thread)) return 0;
    id = java_thread_id(NO_SLOT, layout, thread);
  }
  enum capture_operation operation = java_operation_of(NO_SLOT, layout, thread, in_fault);
  if (!operation && sleep->on_loop && is_in_thread_sleep(NO_SLOT, layout, thread))
    operation = OPERATION_SLEEP;
  if (operation == OPERATION_PARK && argument == thread + layout->park_mutex) return 0; /* on its way out */

  sleep->runtime = RUNTIME_HOTSPOT;
  sleep->operation = operation;
  sleep->subject = thread;
  sleep->thread_id = id;
  sleep->on_carrier = is_virtual || sleep->on_loop;
  sleep->may_sleep_again = sleep->may_continue_previous =
      operation != OPERATION_PARK && operation != OPERATION_SLEEP;
  sleep->is_told_by_call = is_virtual && operation == OPERATION_PARK;
  sleep->identity = identify_java_wait(NO_SLOT, layout, thread, operation, id);
  /* Object.wait sleeps once in this state. Any further sleep is to take the monitor again. */
  if (operation == OPERATION_MONITOR_WAIT) {
    const __u64 os_thread = word_of_thread(thread, layout->os_thread);
    sleep->may_continue_previous =
        (__u32)read_word(NO_SLOT, os_thread + layout->os_state) != JVM_OS_OBJECT_WAIT;
  }
  return 0;
}

/* Whether the C library's function, whose frame is at `sp`, has one of the JDK's thin wrappers as its caller.
 */
static __always_inline bool is_thin_native(const struct jvm_layout* layout, __u64 sp) {
  enum { LIBC_FRAME_WORDS = 16 };
  const struct window* frame = open_window(WINDOW_ON_TOP_FRAMES, sp, LIBC_FRAME_WORDS * sizeof(__u64));
  for (__u64 at = 0; frame && at < LIBC_FRAME_WORDS; at++) {
    const __u64 word = code_address_in(frame->words[at]);
    for (int library = 0; library < JVM_THIN_LIBRARIES; library++) {
      if (layout->thin_natives[library].start <= word && word < layout->thin_natives[library].end)
        return true;
    }
  }
  return false;
}

/* Nor does a JVM count native calls. But the Java frames stand still during one, and between two, they have
 * other arguments or another count. A loop that has neither passes for one call. */
__noinline int identify_java_call(struct sleep* sleep, const struct jvm_layout* layout, __u64 sp) {
  enum { MOST_PIECES = 3 };
  if (!sleep || !layout || !sleep->on_carrier || sleep->on_loop || is_thin_native(layout, sp)) return 0;
  const __u64 entry = read_word(NO_SLOT, sleep->subject + layout->continuation_entry);
  __u64 frames = read_word(NO_SLOT, sleep->subject + layout->anchor);
  sleep->call.site = mix(frames, sleep->thread_id) | 1;
  sleep->call.state = hash_carrier_frames(entry);
  for (int piece = 0; piece < MOST_PIECES && frames < entry; piece++, frames += HASHED_SIZE)
    sleep->call.state = mix(sleep->call.state, hash_frames(WINDOW_ON_TOP_FRAMES, frames));
  return 0;
}

/* A virtual thread waits for a socket by parking, while a poller thread watches it. */
static __always_inline __u64 parked_java_frames(const struct capture_header* header,
                                                const struct jvm_layout* layout) {
  return header->operation == OPERATION_PARK ? read_word(NO_SLOT, header->subject + layout->anchor) : 0;
}

__noinline int copy_current_java_thread(__u32 index, const struct jvm_layout* layout) {
  struct slot* slot = slot_at(index);
  if (!layout || !slot) return 0;
  open_java_thread(layout, slot->header.subject);
  copy_java_event(index, layout, &slot->header);
  return 0;
}

__noinline int name_java_waker(struct waker* waker, const struct jvm_layout* layout) {
  if (!layout || !waker) return 0;
  const __u64 java_thread = current_java_thread(layout);
  uint64_t id = 0;
  if (!runs_virtual_thread(layout, java_thread, &id)) return 0;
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
