/* The core's questions about the current task, each passed on to the runtime that can answer it.
 *
 * A runtime with probes has a record for each carrier, which is 0 for other tasks. One without has a layout
 * for each process, and may have one for each event loop. */
#pragma once

#include "bpf/abi/runtime_list.h"
#include "bpf/runtimes/green.h"
#include "bpf/runtimes/hotspot_netty.h"
#include "bpf/runtimes/python.h"

/* A second object is built without the runtimes that have a layout, which are most of the verifier's work. */
#ifndef WITH_LAYOUTS
#define WITH_LAYOUTS 1
#endif

/* A bit for each runtime that may have a layout. The verifier skips the code of the others. */
const volatile __u32 runtimes_with_layout = 0;

static __always_inline bool is_layout_of(const struct process_layout* layout, enum capture_runtime runtime) {
  return WITH_LAYOUTS && runtimes_with_layout >> runtime & 1 && layout && layout->runtime == runtime;
}

static __always_inline const struct jvm_layout* jvm_in(const struct process_layout* layout) {
  return is_layout_of(layout, RUNTIME_HOTSPOT) ? &layout->jvm : NULL;
}

/* Is a thread that has never been a carrier still sure to have nothing mounted? Most threads of a process are
 * such, and ask at every sleep, so the first answer needs not even the layout. */
static __always_inline bool still_carries_nothing(void) {
  return runtimes_with_layout >> RUNTIME_HOTSPOT & 1 && sleeps_empty_again();
}

static __always_inline bool surely_carries_nothing(const struct process_layout* layout) {
  return jvm_in(layout) && has_no_continuation(&layout->jvm);
}

/* Has this process started a scheduler, whose carriers may have been too quick for any hook to see? */
static __always_inline bool has_started_scheduler(const struct process_layout* layout) {
  return jvm_in(layout) && layout->jvm.virtual_threads_state &&
         (__u8)read_word(NO_SLOT, layout->jvm.virtual_threads_state) == layout->jvm.initialized;
}

/* What is this thread running? Leaves `mounted` as it is if the answer is no green thread and no callback.
 * `loop` is null unless userspace has found a loop on it. */
static __always_inline void find_mounted(struct mounted* mounted, __u64 record, __u32 own_tid,
                                         const struct process_layout* layout,
                                         const struct loop_layout* loop) {
  if (record) find_green_mounted(mounted, record, own_tid);
  if (mounted->identity) return;
  if (is_layout_of(layout, RUNTIME_PYTHON)) {
    find_python_callback(mounted, &layout->python, loop ? loop->asyncio.round_time : 0);
  } else if (jvm_in(layout) && loop) {
    find_netty_callback(mounted, &layout->jvm, &loop->netty);
  } else if (jvm_in(layout)) {
    find_java_mounted(mounted, &layout->jvm);
  }
}

/* What is this sleep? Gives `sleep` no operation if it can be no event. */
static __always_inline void classify_sleep(struct sleep* sleep, __u64 record, __u32 own_tid,
                                           const struct process_layout* layout,
                                           const struct loop_layout* loop, bool os_threads_too) {
  if ((record && classify_green_sleep(sleep, record, own_tid)) || !layout) return;
  const struct system_call call = system_call_of(bpf_get_current_task_btf());
  if (is_layout_of(layout, RUNTIME_PYTHON))
    classify_python_sleep(sleep, &layout->python, is_futex(call.number) ? call.argument : 0);
  if (!jvm_in(layout)) return;
  if (loop) {
    sleep->on_loop = true;
    sleep->subject = loop->netty.java_thread;
    if (!holds_netty_loop(&layout->jvm, &loop->netty)) return;
  }
  classify_java_sleep(sleep, &layout->jvm, call.argument, call.number < 0, os_threads_too || loop);
  if (sleep->operation == OPERATION_NATIVE && call.number >= 0)
    identify_java_call(sleep, &layout->jvm, call.registers.sp);
}

/* Is a loop that userspace has found asleep in this call merely idle, whatever userspace took that for? */
static __always_inline bool is_idle_call(__u32 runtime, const struct loop_layout* loop,
                                         const struct system_call* call) {
  return runtime == RUNTIME_HOTSPOT && is_epoll_wait(call->number) &&
         (__s32)call->argument == loop->netty.last_poller_fd;
}

/* The same for a native call that has just woken, whose frames may have changed while it slept. */
static __always_inline void identify_call_again(struct sleep* sleep, const struct process_layout* layout) {
  if (jvm_in(layout))
    identify_java_call(sleep, &layout->jvm, system_call_of(bpf_get_current_task_btf()).registers.sp);
}

/* What must be copied for the sleep or run that the slot's header describes? */
static __always_inline void copy_mounted(__u32 index, const struct capture_header* header,
                                         const struct process_layout* layout) {
  if (header->runtime == RUNTIME_GREEN && header->kind == KIND_PINNED) {
    copy_green_pin(index, header->subject, header->registers.sp);
  } else if (header->runtime == RUNTIME_GREEN) {
    copy_green_mounted(index, header->subject, header->registers.sp);
  } else if (jvm_in(layout)) {
    copy_current_java_thread(index, &layout->jvm);
  } else if (is_layout_of(layout, RUNTIME_PYTHON)) {
    copy_current_python_thread(index, &layout->python);
  }
}

/* If the header's pin may be a wait for a descriptor that no system call names, where do the frames start
 * that have it? */
static __always_inline __u64 frames_with_descriptor(const struct capture_header* header,
                                                    const struct process_layout* layout) {
  return header->runtime == RUNTIME_HOTSPOT && jvm_in(layout) ? parked_java_frames(header, &layout->jvm) : 0;
}

/* Which green thread is waking another carrier? Leaves `waker` as it is if none is. */
static __always_inline void name_waker(struct waker* waker, __u64 record, __u32 own_tid,
                                       const struct process_layout* layout) {
  if (record) name_green_waker(waker, record, own_tid);
  if (!waker->thread_id && jvm_in(layout)) name_java_waker(waker, &layout->jvm);
}

/* These are for RUNTIME_WITH_PROBES alone. */
static __always_inline struct pin_state pin_state_of(__u64 record) { return green_pin_state(record); }

static __always_inline bool read_short_pins(struct short_pins* pins, __u64 record) {
  return read_green_short_pins(pins, record);
}

static __always_inline void copy_announced_pin(__u32 index, __u64 record, __u64 sp) {
  copy_green_pin(index, record, sp);
}

static __always_inline void copy_announced_wait(__u32 index, __u64 wait, __u64 thread, __u64 sp) {
  copy_green_monitor_wait(index, wait, thread, sp);
}
