/* The kernel's structures, cut down to the fields we read. libbpf relocates them at load time. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
  unsigned int inum;
};

struct pid_namespace {
  struct ns_common ns;
};

struct upid {
  int nr;
  struct pid_namespace* ns;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct timespec64 {
  long long tv_sec;
  long tv_nsec;
};

struct timens_offsets {
  struct timespec64 monotonic;
};

struct time_namespace {
  struct timens_offsets offsets;
};

struct nsproxy {
  struct time_namespace* time_ns;
};

struct thread_struct {
  unsigned long fsbase; /* on x86-64 */
  struct {
    unsigned long tp_value;
  } uw; /* on aarch64 */
};

struct thread_info {
  unsigned long flags;
};

struct task_io_accounting {
  __u64 syscr, syscw;
};

typedef struct {
  unsigned long sig[1];
} sigset_t;

struct sigpending {
  sigset_t signal;
};

enum { TASK_INTERRUPTIBLE = 1, TASK_UNINTERRUPTIBLE = 2, SIGKILL = 9, JOBCTL_TRAP_FREEZE = 1 << 23 };
enum { PF_EXITING = 4 };

struct qstr {
  const unsigned char* name;
};

struct dentry {
  struct dentry* d_parent;
  struct qstr d_name;
};

struct vfsmount {
  struct dentry* mnt_root;
};

struct mount {
  struct mount* mnt_parent;
  struct dentry* mnt_mountpoint;
  struct vfsmount mnt;
};

struct path {
  struct vfsmount* mnt;
  struct dentry* dentry;
};

struct fs_struct {
  struct path root;
};

struct inode {
  unsigned short i_mode;
  unsigned long i_ino;
};

struct hlist_head {
  struct hlist_node* first;
};

struct hlist_node {
  struct hlist_node* next;
};

struct list_head {
  struct list_head* next;
};

struct wait_queue_head {
  struct list_head head;
};

struct wait_queue_entry {
  void* private;
  struct list_head entry;
};

struct poll_table_entry {
  unsigned int key;
  struct wait_queue_entry wait;
  struct wait_queue_head* wait_address;
};

struct eventpoll {
  struct wait_queue_head wq, poll_wait;
};

struct epoll_event {
  unsigned int events;
};

struct epitem {
  struct hlist_node fllink;
  struct eventpoll* ep;
  struct epoll_event event;
};

struct eppoll_entry {
  struct epitem* base;
  struct wait_queue_entry wait;
  struct wait_queue_head* whead;
};

struct file {
  struct path f_path;
  struct inode* f_inode;
  void* private_data;
  struct hlist_head* f_ep;
};

struct fdtable {
  unsigned int max_fds;
  struct file** fd;
};

struct files_struct {
  struct fdtable* fdt;
};

struct vm_area_struct {
  struct file* vm_file;
};

struct in6_addr {
  union {
    __u8 u6_addr8[16];
  } in6_u;
};

struct sock_common {
  __be32 skc_daddr, skc_rcv_saddr;
  __be16 skc_dport;
  __u16 skc_num;
  unsigned short skc_family;
  unsigned char skc_state;
  unsigned long skc_flags;
  struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};

struct sk_buff {
  struct sk_buff* next;
  struct sock* sk;
  char cb[48];
  unsigned int len;
};

struct unix_skb_parms {
  __u32 consumed;
};

struct sk_buff_head {
  struct sk_buff* next;
  __u32 qlen;
};

struct udp_sock {
  struct sk_buff_head reader_queue;
};

/* Stands for atomic_t and refcount_t. */
typedef struct {
  int counter;
} atomic_t;

struct sock {
  struct sock_common __sk_common;
  struct sk_buff_head sk_receive_queue;
  atomic_t sk_drops, sk_wmem_alloc;
  int sk_write_pending, sk_sndbuf;
  long sk_rcvtimeo, sk_sndtimeo;
  __u32 sk_ack_backlog, sk_max_ack_backlog;
  __u16 sk_protocol;
  __u8 sk_shutdown;
  struct socket* sk_socket;
};

struct inet_sock {
  __be16 inet_sport;
};

struct request_sock {
  struct sock* sk;
};

struct request_sock_queue {
  struct request_sock* rskq_accept_head;
};

struct inet_connection_sock {
  struct request_sock_queue icsk_accept_queue;
  __u8 icsk_retransmits;
  struct {
    __u32 lrcvtime;
  } icsk_ack;
};

struct tcp_sock {
  struct inet_connection_sock inet_conn;
  __u64 bytes_received, bytes_acked, bytes_sent, bytes_retrans;
  __u32 write_seq, snd_una, snd_wl1, lsndtime, rcv_tstamp, rcv_nxt, copied_seq;
};

struct mptcp_sock {
  struct sock* first;
};

struct socket_wq {
  struct wait_queue_head wait;
};

struct socket {
  short type;
  struct file* file;
  struct sock* sk;
  struct socket_wq wq;
};

struct unix_address {
  atomic_t refcnt;
  int len;
};

struct unix_sock {
  struct unix_address* addr;
  struct sock* peer;
};

struct rq {
  __u64 clock, clock_task;
};

struct cfs_rq {
  struct rq* rq;
};

struct sched_entity {
  __u64 exec_start, sum_exec_runtime;
  struct cfs_rq* cfs_rq;
};

struct kernfs_node {
  __u64 id;
};

struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
};

struct cgroup {
  struct cgroup_subsys_state self;
  struct kernfs_node* kn;
};

struct css_set {
  struct cgroup* dfl_cgrp;
};

struct task_struct {
  struct thread_info thread_info;
  struct css_set* cgroups;
  void* stack;
  struct sched_entity se;
  struct files_struct* files;
  struct fs_struct* fs;
  unsigned long nvcsw, nivcsw, jobctl;
  struct sigpending pending;
  struct task_io_accounting ioac;
  struct thread_struct thread;
  unsigned int __state, flags;
  unsigned int in_memstall : 1;
  int pid;
  int tgid;
  struct task_struct* group_leader;
  struct pid* thread_pid;
  struct nsproxy* nsproxy;
  char comm[16];
};

struct seq_file;

struct bpf_iter_meta {
  struct seq_file* seq;
};

struct bpf_iter__task {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
};

struct bpf_iter__task_file {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
  __u32 fd;
  struct file* file;
};

#pragma clang attribute pop
