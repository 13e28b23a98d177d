/* All the programs form one object, because they share their maps. */
#include "green_waits.h"
#include "kernel_names.h"
#include "scan.h"
#include "scheduler.h"

/* The kernel lets only programs that declare this read user memory. */
char LICENSE[] SEC("license") = "Dual BSD/GPL";
