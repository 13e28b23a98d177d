/* A pass over the descriptors of one process, run for each snapshot. It leaves the sockets untouched, which
 * asking through a copy of each descriptor would not. */
#pragma once

#include "bpf/arch/repeat.h"
#include "bpf/core/listing.h"
#include "bpf/core/socket_waiters.h"

enum { FAMILY_UNIX = 1, FAMILY_INET = 2, FAMILY_INET6 = 10 };
enum { SOCK_STREAM = 1, SOCK_DGRAM = 2, PROTOCOL_TCP = 6, PROTOCOL_MPTCP = 262 };

static __always_inline void describe_traffic(struct open_file* found, struct sock* sock) {
  enum { SOCK_DONE = 1 };
  struct tcp_sock* tcp = (struct tcp_sock*)sock;
  const __u32 fin = sock->__sk_common.skc_flags >> SOCK_DONE & 1;
  const __u32 next = BPF_CORE_READ(tcp, rcv_nxt);
  const __s32 unread = next - BPF_CORE_READ(tcp, copied_seq) - fin,
              last_segment = next - BPF_CORE_READ(tcp, snd_wl1) - fin;
  found->unread = unread > 0 ? unread : 0;
  found->last_segment = last_segment > 0 ? last_segment : 0;
  found->received = BPF_CORE_READ(tcp, bytes_received) - fin;
  found->sent = BPF_CORE_READ(tcp, bytes_sent) - BPF_CORE_READ(tcp, bytes_retrans);
  found->acknowledged = BPF_CORE_READ(tcp, bytes_acked);
  found->unacknowledged = BPF_CORE_READ(tcp, write_seq) - BPF_CORE_READ(tcp, snd_una);
  /* A connection starts as a copy of its listener. */
  found->flags |= FILE_TCP | fin * FILE_AT_END | (sock->sk_max_ack_backlog ? FILE_ACCEPTED : 0) |
                  (BPF_CORE_READ(tcp, inet_conn.icsk_retransmits) ? FILE_RETRANSMITTING : 0);
  const __u32 sent = BPF_CORE_READ(tcp, lsndtime), received = BPF_CORE_READ(tcp, inet_conn.icsk_ack.lrcvtime),
              acknowledged = BPF_CORE_READ(tcp, rcv_tstamp);
  const __u32 now = bpf_jiffies64(); /* last, so that no stamp is later */
  found->since_sent = now - sent;
  found->since_received = now - received;
  found->since_acknowledged = now - acknowledged;
}

__noinline int describe_tcp_listener(struct open_file* found, __u64 address) {
  struct sock* sock = (struct sock*)address;
  if (!found) return 0;
  if (bpf_core_field_exists(struct mptcp_sock, first) && BPF_CORE_READ(sock, sk_protocol) == PROTOCOL_MPTCP)
    sock = BPF_CORE_READ((struct mptcp_sock*)sock, first);
  found->flags |= FILE_TCP;
  bpf_core_read(&found->dropped, sizeof found->dropped, &sock->sk_drops);
  struct sock* first =
      BPF_CORE_READ((struct inet_connection_sock*)sock, icsk_accept_queue.rskq_accept_head, sk);
  /* It has sent nothing, so these two are as the handshake has left them. */
  const __u32 queued = BPF_CORE_READ((struct tcp_sock*)first, lsndtime);
  found->first_in_queue = BPF_CORE_READ((struct tcp_sock*)first, write_seq) | 1;
  found->since_queued = (__u32)bpf_jiffies64() - queued;
  found->unaccepted = first ? BPF_CORE_READ(sock, sk_ack_backlog) : 0;
  return 0;
}

static __always_inline void describe_addresses(struct open_file* found, struct sock* sock) {
  /* A reset clears skc_num. */
  found->own_port = BPF_CORE_READ((struct inet_sock*)sock, inet_sport);
  found->peer_port = sock->__sk_common.skc_dport;
  if (found->family == FAMILY_INET) {
    *(__be32*)found->own = sock->__sk_common.skc_rcv_saddr;
    *(__be32*)found->peer = sock->__sk_common.skc_daddr;
  } else if (bpf_core_field_exists(sock->__sk_common.skc_v6_daddr)) {
    bpf_core_read(found->own, sizeof found->own, &sock->__sk_common.skc_v6_rcv_saddr);
    bpf_core_read(found->peer, sizeof found->peer, &sock->__sk_common.skc_v6_daddr);
  }
}

struct queue_walk {
  struct sk_buff *next, *end;
  __u32 bytes;
};

static long add_unread(__u32 turn, struct queue_walk* walk) {
  struct sk_buff* buffer = walk->next;
  if (!buffer || buffer == walk->end) return 1;
  walk->bytes += BPF_CORE_READ(buffer, len);
  if (bpf_core_field_exists(struct unix_skb_parms, consumed)) {
    const __u64 notes = (__u64)buffer + bpf_core_field_offset(struct sk_buff, cb);
    walk->bytes -= BPF_CORE_READ((struct unix_skb_parms*)notes, consumed);
  }
  walk->next = BPF_CORE_READ(buffer, next);
  return 0;
}
REPEATABLE(add_unread)

struct unix_name {
  char bytes[UNIX_NAME_SIZE];
};

/* Returns whether it has no room to send. */
__noinline int describe_unix_socket(struct open_file* found, struct unix_name* name, __u64 address) {
  enum { MOST_BUFFERS = 512, RCV_SHUTDOWN = 1 };
  if (!found || !name || !bpf_core_type_exists(struct unix_sock)) return false;
  struct sock* sock = (struct sock*)address;
  struct unix_address* own = BPF_CORE_READ((struct unix_sock*)sock, addr);
  struct unix_sock* peer = (struct unix_sock*)BPF_CORE_READ((struct unix_sock*)sock, peer);
  struct unix_address* peers = BPF_CORE_READ(peer, addr);
  /* An accepted socket shares its listener's address. A client may have one too, but to itself. */
  __u32 sharers = 0;
  bpf_core_read(&sharers, sizeof sharers, &own->refcnt);
  const bool was_accepted = found->socket_type != SOCK_DGRAM && own && peer && (!peers || sharers > 1);
  found->name_size = copy_unix_name(name->bytes, was_accepted || !peers ? own : peers);

  struct sk_buff* first = BPF_CORE_READ(sock, sk_receive_queue.next);
  struct sk_buff* end = (struct sk_buff*)(address + bpf_core_field_offset(struct sock, sk_receive_queue));
  if (found->phase == PHASE_LISTEN) {
    found->unaccepted = first != end ? BPF_CORE_READ(sock, sk_receive_queue.qlen) : 0;
    /* The memory of one that is accepted goes to the next, so an address serves only once its client has
     * left. */
    struct unix_sock* queued = (struct unix_sock*)BPF_CORE_READ(first, sk);
    struct sock* client = BPF_CORE_READ(queued, peer);
    found->first_in_queue =
        BPF_CORE_READ(client, sk_socket, file, f_inode, i_ino) ?: mix(0, (__u64)client) >> 32;
    return false;
  }
  struct queue_walk walk = {first, end};
  repeat(MOST_BUFFERS, add_unread, &walk);
  found->unread = walk.bytes;
  found->flags |= (was_accepted ? FILE_ACCEPTED : 0) |
                  (BPF_CORE_READ_BITFIELD_PROBED(sock, sk_shutdown) & RCV_SHUTDOWN ? FILE_AT_END : 0);
  __u32 in_flight = 0; /* plus 1 */
  bpf_core_read(&in_flight, sizeof in_flight, &sock->sk_wmem_alloc);
  found->unacknowledged = in_flight - 1;
  return in_flight >= BPF_CORE_READ(sock, sk_sndbuf);
}

SEC("iter/task_file")
int list_files(struct bpf_iter__task_file* context) {
  struct file* file = context->file;
  struct task_struct* task = context->task;
  struct open_file found = {.fd = context->fd};
  struct unix_name name = {};
  if (!file || !task || !find_listed_pid(task, &found.pid)) return 0;
  struct socket* socket = bpf_sock_from_file(file);
  struct sock* sock = socket ? socket->sk : NULL;
  if (socket && sock) {
    found.flags = FILE_SOCKET;
    found.inode = file->f_inode->i_ino;
    found.family = sock->__sk_common.skc_family;
    found.phase = sock->__sk_common.skc_state;
    found.socket_type = socket->type;
    __s32 writers = sock->sk_write_pending;
    if (found.family == FAMILY_UNIX) {
      writers = describe_unix_socket(&found, &name, address_of(sock));
    } else if (found.family == FAMILY_INET || found.family == FAMILY_INET6) {
      describe_addresses(&found, sock);
      if (found.phase == PHASE_LISTEN) {
        describe_tcp_listener(&found, address_of(sock));
      } else if (found.socket_type == SOCK_STREAM && sock->sk_protocol == PROTOCOL_TCP) {
        describe_traffic(&found, sock);
      }
    }
    found.flags |=
        find_listeners(address_of(socket) + bpf_core_field_offset(struct socket, wq.wait), writers);
  }
  bpf_seq_write(context->meta->seq, &found, sizeof found);
  __u64 name_size = found.name_size;
  barrier_var(name_size);
  if (name_size > 0 && name_size <= sizeof name) bpf_seq_write(context->meta->seq, &name, name_size);
  return 0;
}
