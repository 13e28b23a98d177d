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

struct epitem {
  struct hlist_node fllink;
  struct eventpoll* ep;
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
  __be32 skc_daddr;
  __be16 skc_dport;
  __u16 skc_num;
  unsigned short skc_family;
  struct in6_addr skc_v6_daddr;
};

struct sk_buff_head {
  struct sk_buff* next;
};

struct udp_sock {
  struct sk_buff_head reader_queue;
};

struct sock {
  struct sock_common __sk_common;
  struct sk_buff_head sk_receive_queue;
  __u32 sk_max_ack_backlog;
};

struct tcp_sock {
  __u64 bytes_received, bytes_acked;
  __u32 write_seq, snd_una, lsndtime, rcv_nxt, copied_seq;
};

struct inet_connection_sock {
  struct {
    __u32 lrcvtime;
  } icsk_ack;
};

struct socket {
  short type;
  struct sock* sk;
};

struct unix_address {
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
