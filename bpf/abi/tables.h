/* What the passes over one process's threads and open files write. */
#ifndef PINTRACE_BPF_ABI_TABLES_H
#define PINTRACE_BPF_ABI_TABLES_H

#include <stdint.h>

enum { UNIX_NAME_SIZE = 108 };

/* The kernel's numbers for the states of TCP. Other sockets use some of them too. */
enum socket_phase {
  PHASE_ESTABLISHED = 1,
  PHASE_SYN_SENT = 2,
  PHASE_FIN_WAIT1 = 4,
  PHASE_FIN_WAIT2 = 5,
  PHASE_CLOSE = 7,
  PHASE_LAST_ACK = 9,
  PHASE_LISTEN = 10,
  PHASE_CLOSING = 11
};

enum file_flag {
  FILE_SOCKET = 1,
  FILE_TCP = 2,
  FILE_ACCEPTED = 4,
  FILE_AT_END = 8,          /* the peer has said that it will send no more */
  FILE_AWAITED = 16,        /* a thread sleeps until there is input, if only through an epoll set */
  FILE_REGISTERED = 32,     /* an epoll set would report input, but nobody sleeps on that set just now */
  FILE_RETRANSMITTING = 64, /* which renews `since_sent` */
};

/* One descriptor. All but the first three fields are for sockets. Times are in ticks of the kernel's timer. A
 * FIN is in none of the counts of bytes, except `acknowledged` and `unacknowledged`. */
struct open_file {
  uint32_t pid; /* 0 if the pass is over one process */
  int32_t fd;
  uint16_t flags;
  uint16_t family, socket_type;
  uint8_t phase;
  uint8_t name_size; /* the name of a unix socket follows: its listener's, or else its peer's */
  uint64_t inode;
  uint64_t received, sent, acknowledged;
  uint32_t unread;
  uint32_t unacknowledged; /* of a unix socket, the memory of what its peer has yet to read */
  uint32_t last_segment;   /* the bytes in the last that came */
  uint32_t since_sent, since_received, since_acknowledged;
  uint32_t unaccepted, dropped, first_in_queue, since_queued; /* of a listener */
  uint16_t own_port, peer_port;                               /* these four are in network order */
  uint8_t own[16], peer[16];
  uint32_t reserved;
};

enum thread_flag {
  THREAD_RUNS = 1,
  THREAD_SLEEPS = 2, /* of its own accord, and is neither stopped nor frozen */
  THREAD_UNINTERRUPTIBLE = 4,
  THREAD_LACKS_MEMORY = 8 /* known only where the kernel accounts for pressure */
};

enum { LISTED_ARGUMENTS = 5 };

struct listed_thread {
  uint32_t pid; /* as in open_file */
  uint32_t tid, own_tid;
  uint32_t flags;
  uint64_t switches; /* counts up */
  /* The rest is for one that does not run. */
  uint64_t asleep_ns, least_asleep_ns; /* the best guess, and a lower bound */
  uint64_t clock_ns;                   /* its own CLOCK_MONOTONIC */
  int64_t call;                        /* negative if it has entered the kernel in another way */
  uint64_t arguments[LISTED_ARGUMENTS];
  uint64_t stack_pointer;
  uint64_t receive_timeout, send_timeout; /* in ticks, of the socket that the call is on; 0 for none */
};

#endif
