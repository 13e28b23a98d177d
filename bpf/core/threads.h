/* A pass over the threads of one process, run for each snapshot. */
#pragma once

#include "bpf/arch/processor.h"
#include "bpf/core/carriers.h"
#include "bpf/core/listing.h"

static __always_inline __u64 timeout_in(long ticks) { return ticks != __LONG_MAX__ ? ticks : 0; }

static __always_inline void describe_sleeper(struct listed_thread* found, struct task_struct* task) {
  found->asleep_ns = time_asleep(task);
  found->least_asleep_ns = least_of_time_asleep(found->asleep_ns);
  found->clock_ns = bpf_ktime_get_ns() - from_task_clock(task, 0);
  if (bpf_core_field_exists(task->in_memstall) && BPF_CORE_READ_BITFIELD_PROBED(task, in_memstall))
    found->flags |= THREAD_LACKS_MEMORY;
  /* Userspace knows for which calls that number is a descriptor. */
  struct file* file = file_of(task, found->arguments[0]);
  if (!file || type_of_file(file) != FILE_IS_SOCKET) return;
  struct socket* socket = BPF_CORE_READ(file, private_data);
  struct sock* sock = BPF_CORE_READ(socket, sk);
  found->receive_timeout = timeout_in(BPF_CORE_READ(sock, sk_rcvtimeo));
  found->send_timeout = timeout_in(BPF_CORE_READ(sock, sk_sndtimeo));
}

SEC("iter/task")
int list_threads(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  struct listed_thread found = {};
  if (!task || !find_listed_pid(task, &found.pid)) return 0;
  found.tid = tid_of(task);
  found.own_tid = own_tid_of(task);
  found.switches = task->nvcsw + task->nivcsw;
  const __u32 state = task->__state;
  found.call = call_number_of(task);
  found.stack_pointer = entry_of(task)->ENTRY_SP;
  copy_call_arguments(task, found.arguments);
  if (is_own_sleep(task, state)) {
    found.flags = THREAD_SLEEPS | (state & TASK_UNINTERRUPTIBLE ? THREAD_UNINTERRUPTIBLE : 0);
    describe_sleeper(&found, task);
  }
  asm volatile("" ::: "memory"); /* all of that must be of one sleep */
  if (state == 0 || task->__state != state || task->nvcsw + task->nivcsw != found.switches)
    found.flags = THREAD_RUNS;
  bpf_seq_write(context->meta->seq, &found, sizeof found);
  return 0;
}
