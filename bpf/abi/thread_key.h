#ifndef PINTRACE_BPF_ABI_THREAD_KEY_H
#define PINTRACE_BPF_ABI_THREAD_KEY_H

#include <stdint.h>

/* Where the C library keeps each thread's value of one pthread key. */
struct thread_key {
  int32_t values; /* from the thread pointer to the pointer to the thread's values; never 0 */
  uint32_t place; /* among those, in bytes */
};

#endif
