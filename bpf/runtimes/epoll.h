/* Tells whether a loop has taken more input, for one that keeps no count of its callbacks. Only the loop
 * reads its own sockets, and only between two callbacks. */
#pragma once

#include "bpf/copying/copy.h"

/* What epoll_wait has filled an array with. Its first entries are those of the latest call. */
struct ready_list {
  __u64 address, instance, hash;
  __u32 stride;
};

struct ready_entry {
  __u32 events, fd;
};

static __always_inline struct ready_entry ready_entry_at(__u64 array, __u64 index) {
  const __u64 word = read_word(NO_SLOT, array + index * EPOLL_EVENT_SIZE);
  const __u64 data = EPOLL_DATA_OFFSET < sizeof word
                         ? word >> 32
                         : read_word(NO_SLOT, array + index * EPOLL_EVENT_SIZE + EPOLL_DATA_OFFSET);
  return (struct ready_entry){(__u32)word, (__u32)data};
}

/* The count of the entries that were ever filled in. */
__noinline __u32 count_ready(__u64 array, __u32 most) {
  enum { MOST_HALVINGS = 16, ALL_EVENTS = 0x3fff };
  __u32 count = 0;
  for (int bit = MOST_HALVINGS - 1; bit >= 0; bit--) {
    const __u32 tried = count + (1U << bit);
    const __u32 events = tried <= most ? ready_entry_at(array, tried - 1).events : 0;
    /* No branch, which would double the verifier's work at each turn. */
    count += (__u32)((((__u64)events - 1) >> 63 ^ 1) & ((__u64)events - ALL_EVENTS - 1) >> 63) << bit;
    barrier_var(count);
  }
  return count;
}

/* Changes when the socket is read. */
static __always_inline __u64 input_mark_of(struct socket* socket) {
  enum { AF_UNIX = 1, SOCK_STREAM = 1 };
  struct sock* sock = BPF_CORE_READ(socket, sk);
  if (BPF_CORE_READ(sock, __sk_common.skc_family) == AF_UNIX)
    return (__u64)BPF_CORE_READ(sock, sk_receive_queue.next);
  if (BPF_CORE_READ(socket, type) == SOCK_STREAM) return BPF_CORE_READ((struct tcp_sock*)sock, copied_seq);
  return (__u64)BPF_CORE_READ((struct udp_sock*)sock, reader_queue.next);
}

static long add_ready_socket(__u32 turn, struct ready_list* list) {
  const __u32 fd = ready_entry_at(list->address, (__u64)turn * list->stride).fd;
  struct file* file = file_of(bpf_get_current_task_btf(), fd);
  list->hash = mix(list->hash, fd);
  if (!file || type_of_file(file) != FILE_IS_SOCKET) return 0;
  /* An old entry's number may have gone to another loop's connection. */
  const __u64 link = (__u64)BPF_CORE_READ(file, f_ep, first);
  struct epitem* item = (struct epitem*)(link - bpf_core_field_offset(struct epitem, fllink));
  if (link && (__u64)BPF_CORE_READ(item, ep) == list->instance)
    list->hash = mix(list->hash, input_mark_of(BPF_CORE_READ(file, private_data)));
  return 0;
}
REPEATABLE(add_ready_socket)

/* For the current task. Of a long list, it looks at entries that are spread evenly. */
__noinline __u64 hash_input_taken(__s32 epoll_fd, __u64 array, __u32 most) {
  enum { MOST_SOCKETS = 64 };
  const __u32 count = count_ready(array, most);
  struct file* epoll = file_of(bpf_get_current_task_btf(), epoll_fd);
  struct ready_list list = {array, (__u64)BPF_CORE_READ(epoll, private_data), 0, count / MOST_SOCKETS + 1};
  repeat((count + list.stride - 1) / list.stride, add_ready_socket, &list);
  return list.hash;
}
