/* A pass over the sockets of one process, run by a dump. It leaves them untouched, which asking through a
 * copy of each descriptor would not. */
#pragma once

#include "bpf/core/scope.h"

static __always_inline void describe_traffic(struct open_socket* found, struct tcp_sock* tcp) {
  const __u32 now = bpf_jiffies64();
  found->received = BPF_CORE_READ(tcp, bytes_received);
  found->acknowledged = BPF_CORE_READ(tcp, bytes_acked);
  found->unacknowledged = BPF_CORE_READ(tcp, write_seq) - BPF_CORE_READ(tcp, snd_una);
  found->has_unread = BPF_CORE_READ(tcp, rcv_nxt) != BPF_CORE_READ(tcp, copied_seq);
  found->since_sent = now - BPF_CORE_READ(tcp, lsndtime);
  found->since_received = now - BPF_CORE_READ((struct inet_connection_sock*)tcp, icsk_ack.lrcvtime);
}

SEC("iter/task_file")
int list_sockets(struct bpf_iter__task_file* context) {
  enum { AF_INET = 2, AF_INET6 = 10, SOCK_STREAM = 1 };
  struct file* file = context->file;
  if (!file || type_of_file(file) != FILE_IS_SOCKET) return 0;
  struct task_struct* task = context->task;
  if (!task) return 0;
  const __u32 pid = tid_of(BPF_CORE_READ(task, group_leader));
  if (!pid) return 0;
  struct socket* socket = BPF_CORE_READ(file, private_data);
  struct sock* sock = BPF_CORE_READ(socket, sk);
  struct open_socket found = {.fd = context->fd,
                              .pid = pid,
                              .family = BPF_CORE_READ(sock, __sk_common.skc_family),
                              .socket_type = BPF_CORE_READ(socket, type),
                              .own_port = BPF_CORE_READ(sock, __sk_common.skc_num),
                              .peer_port = BPF_CORE_READ(sock, __sk_common.skc_dport)};
  if (found.family == AF_INET) {
    bpf_core_read(found.peer, sizeof(__be32), &sock->__sk_common.skc_daddr);
  } else if (bpf_core_field_exists(sock->__sk_common.skc_v6_daddr)) {
    bpf_core_read(found.peer, sizeof found.peer, &sock->__sk_common.skc_v6_daddr);
  }
  found.is_tcp = (found.family == AF_INET || found.family == AF_INET6) && found.socket_type == SOCK_STREAM;
  /* A connection starts as a copy of its listener. */
  found.was_accepted = BPF_CORE_READ(sock, sk_max_ack_backlog) != 0;
  if (found.is_tcp) describe_traffic(&found, (struct tcp_sock*)sock);
  bpf_seq_write(context->meta->seq, &found, sizeof found);
  return 0;
}
