/* The runtimes, as both sides know them. */
#ifndef PINTRACE_BPF_ABI_RUNTIME_LIST_H
#define PINTRACE_BPF_ABI_RUNTIME_LIST_H

#include <stdbool.h>

#include "bpf/abi/hotspot.h"
#include "bpf/abi/python.h"

enum capture_runtime { RUNTIME_GREEN, RUNTIME_HOTSPOT, RUNTIME_PYTHON, RUNTIME_COUNT };

/* The one whose probes announce its pins. */
enum { RUNTIME_WITH_PROBES = RUNTIME_GREEN };

/* Where a runtime without probes keeps its state in one process. Userspace discovers it. */
struct process_layout {
  uint64_t runtime;
  union {
    struct jvm_layout jvm;
    struct python_layout python;
  };
};

/* The same for one event loop. All zero for any other thread. */
struct loop_layout {
  union {
    struct netty_layout netty;
    struct asyncio_layout asyncio;
  };
};

/* Whether a capture has only the addresses of names, which can be read for as long as the process lives. */
static inline bool names_need_live_process(uint32_t runtime) { return runtime != RUNTIME_GREEN; }

/* Whether it puts running threads to sleep for its own work, such as a collection. */
static inline bool pauses_its_threads(uint32_t runtime) { return runtime == RUNTIME_HOTSPOT; }

#endif
