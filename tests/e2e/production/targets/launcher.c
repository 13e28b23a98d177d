/* Runs a command in ways that no common tool offers.
 *   launcher pid NUMBER COMMAND...      as the process of that number
 *   launcher refuse NUMBER COMMAND...   under a seccomp filter that refuses that system call */
#include <errno.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns only in the child, or on failure. */
static int take_pid(pid_t pid) {
  struct clone_args arguments = {.exit_signal = SIGCHLD, .set_tid = (__u64)&pid, .set_tid_size = 1};
  const long child = syscall(SYS_clone3, &arguments, sizeof arguments);
  int status = 0;
  if (child <= 0) return (int)child;
  wait(&status);
  exit(status != 0);
}

static int refuse(unsigned system_call) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, system_call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  const long number = strtol(argv[2], NULL, 10);
  if ((strcmp(argv[1], "pid") == 0 ? take_pid((pid_t)number) : refuse((unsigned)number)) == 0)
    execvp(argv[3], argv + 3);
  perror("launcher");
  return 1;
}
