/* All the programs form one object, because they share their maps. */
#include "bpf/core/hooks.h"
#include "bpf/core/kernel_names.h"
#include "bpf/core/monitor_waits.h"
#include "bpf/core/open_files.h"
#include "bpf/core/scan.h"
#include "bpf/core/threads.h"

/* The kernel lets only programs that declare this read user memory. */
char LICENSE[] SEC("license") = "Dual BSD/GPL";
