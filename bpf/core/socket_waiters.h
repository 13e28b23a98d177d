/* Whether anybody would notice input on a socket. Whoever would is in its wait queue. */
#pragma once

#include "bpf/abi/tables.h"
#include "bpf/arch/helpers.h"

#define CONTAINER_OF(address, type, member) ((type*)((address) - bpf_core_field_offset(type, member)))

enum { POLLS_FOR_INPUT = 0x1 | 0x40 }; /* POLLIN and POLLRDNORM */
enum { SLEEPS_IN_CALL = 1 << 15 };     /* beside the file_flags: a thread that may be reading or writing */

static __always_inline bool has_waiters(struct wait_queue_head* queue) {
  return BPF_CORE_READ(queue, head.next) != __builtin_preserve_access_index(&queue->head);
}

/* `link` is that of an entry of `queue`. */
__noinline int judge_waiter(__u64 link, __u64 queue) {
  struct wait_queue_entry* entry = CONTAINER_OF(link, struct wait_queue_entry, entry);
  if (BPF_CORE_READ(entry, private)) {
    struct poll_table_entry* poll = CONTAINER_OF((__u64)entry, struct poll_table_entry, wait);
    if ((__u64)BPF_CORE_READ(poll, wait_address) != queue) return SLEEPS_IN_CALL;
    return BPF_CORE_READ(poll, key) & POLLS_FOR_INPUT ? FILE_AWAITED : 0;
  }
  struct eppoll_entry* hook = CONTAINER_OF((__u64)entry, struct eppoll_entry, wait);
  if ((__u64)BPF_CORE_READ(hook, whead) != queue) return FILE_AWAITED; /* as by asynchronous I/O */
  struct epitem* item = BPF_CORE_READ(hook, base);
  /* A one-shot item loses its events when it fires. */
  if (!(BPF_CORE_READ(item, event.events) & POLLS_FOR_INPUT)) return 0;
  struct eventpoll* set = BPF_CORE_READ(item, ep);
  return has_waiters(&set->wq) || has_waiters(&set->poll_wait) ? FILE_AWAITED : FILE_REGISTERED;
}

/* Returns file_flags. `writers` of the threads in the queue wait for room to send. */
__noinline int find_listeners(__u64 queue, __s32 writers) {
  enum { MOST_WAITERS = 8 };
  const __u64 head = queue + bpf_core_field_offset(struct wait_queue_head, head);
  struct list_head* link = BPF_CORE_READ((struct list_head*)head, next);
  __u32 found = 0;
  for (int count = 0; count < MOST_WAITERS; count++) {
    if ((__u64)link == head)
      return (found & (FILE_AWAITED | FILE_REGISTERED)) | (writers < 0 ? FILE_AWAITED : 0);
    const __u32 waiter = judge_waiter((__u64)link, queue);
    found |= waiter;
    writers -= waiter / SLEEPS_IN_CALL;
    link = BPF_CORE_READ(link, next);
  }
  return FILE_AWAITED; /* such a crowd is waiting for clients */
}
