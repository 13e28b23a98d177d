/* The least that any tracer on pintrace's hooks can cost: programs that do nothing. */
#include <linux/bpf.h>
#include <stdbool.h>
/* libbpf's header needs the kernel's types. */
#include <asm/ptrace.h>
#include <bpf/bpf_helpers.h>
#include <bpf/usdt.bpf.h>

#define EMPTY(name, hook) \
  SEC(hook) int name(void* context) { return 0; }

EMPTY(on_probe, "usdt")
EMPTY(on_switch, "tp_btf/sched_switch")
EMPTY(on_waking, "tp_btf/sched_waking")
EMPTY(on_resumed, "tp_btf/sched_exit_tp")
EMPTY(on_tick, "perf_event")
EMPTY(on_page_fault, "tp_btf/page_fault_user")

char LICENSE[] SEC("license") = "Dual BSD/GPL";
