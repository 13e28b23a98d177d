/* What a thread that runs one of Netty's loops is doing. Userspace has found the loop. */
#pragma once

#include "bpf/runtimes/epoll.h"
#include "bpf/runtimes/hotspot.h"

/* Inlined, since Linux 6.1 allows only eight frames. */
static __always_inline __u64 follow_path(const struct jvm_layout* layout, __u64 object,
                                         const struct jvm_path* path) {
  for (int step = 0; step < JVM_LONGEST_PATH && path->steps[step]; step++)
    object = follow_field(NO_SLOT, layout, object, path->steps[step]);
  return object;
}

/* Returns 0 once the loop is shutting down, which it does with sleeps of its own, or has left this thread. */
__noinline __u64 find_running_loop(const struct jvm_layout* layout, const struct netty_layout* netty) {
  if (!layout || !netty) return 0;
  const __u64 thread = follow_handle(NO_SLOT, layout, netty->java_thread + layout->thread_object);
  const __u64 loop = follow_path(layout, thread, &netty->to_loop);
  const __u64 its_thread = follow_field(NO_SLOT, layout, loop, netty->thread);
  const bool is_ours = its_thread && read_word(NO_SLOT, its_thread + layout->thread_id) ==
                                         read_word(NO_SLOT, thread + layout->thread_id);
  return is_ours && (__s32)read_word(NO_SLOT, loop + netty->state) < netty->first_ending_state ? loop : 0;
}

/* Netty replaces a selector that misbehaves. */
static __always_inline __s32 poller_fd_of(const struct jvm_layout* layout, const struct netty_layout* netty,
                                          __u64 loop) {
  return read_word(NO_SLOT, follow_path(layout, loop, &netty->to_poller) + netty->poller_fd);
}

/* Returns the descriptor on which the current task waits in epoll, or -1. */
__noinline int awaited_epoll(void) {
  struct task_struct* task = bpf_get_current_task_btf();
  return is_epoll_wait(call_number_of(task)) ? (__s32)system_call_of(task).argument : -1;
}

/* A callback is a task, or the handling of one socket's input. */
__noinline int find_netty_callback(struct mounted* mounted, const struct jvm_layout* layout,
                                   const struct netty_layout* netty) {
  if (!mounted || !layout || !netty || !netty->tasks_taken) return 0;
  const __s32 awaited = awaited_epoll();
  if (awaited == netty->last_poller_fd) return 0;
  const __u64 loop = find_running_loop(layout, netty);
  const __s32 fd = poller_fd_of(layout, netty, loop);
  if (!loop || awaited == fd) return 0;
  const __u64 events =
      read_word(NO_SLOT, follow_path(layout, loop, &netty->to_events) + netty->events_address);
  const __u32 taken =
      read_word(NO_SLOT, follow_field(NO_SLOT, layout, loop, netty->task_queue) + netty->tasks_taken);
  mounted->identity = mix(hash_input_taken(fd, events, netty->most_events), taken) | 1;
  mounted->subject = netty->java_thread;
  mounted->thread_id = java_thread_id(NO_SLOT, layout, netty->java_thread);
  mounted->runtime = RUNTIME_HOTSPOT;
  mounted->on_loop = true;
  return 0;
}

/* Returns whether the current task's sleep keeps its loop from other work. */
__noinline int holds_netty_loop(const struct jvm_layout* layout, const struct netty_layout* netty) {
  if (!layout || !netty) return false;
  const __s32 awaited = awaited_epoll();
  if (awaited == netty->last_poller_fd) return false;
  /* Native code goes on while a collector moves the objects. */
  if ((__u8)read_word(NO_SLOT, layout->in_pause)) return awaited < 0;
  const __u64 loop = find_running_loop(layout, netty);
  return loop && (awaited < 0 || awaited != poller_fd_of(layout, netty, loop));
}
