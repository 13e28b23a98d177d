/* What the BPF programs and userspace exchange. */
#ifndef PINTRACE_BPF_RECORDS_H
#define PINTRACE_BPF_RECORDS_H

#include <stdint.h>

enum {
  CAPTURE_BODY_SIZE = 272 * 1024, /* a whole default green stack, and the records around it */
  MOST_CAPTURE_SLOTS = 256,
  MOST_HOLDS = 256,
  DURATION_BUCKETS = 64
};

enum capture_runtime { RUNTIME_GREEN, RUNTIME_HOTSPOT, RUNTIME_COUNT };

enum capture_kind { KIND_PINNED, KIND_BLOCKED, KIND_MONITOR_ENTER, KIND_MONITOR_WAIT };

enum capture_flag {
  CAPTURE_ONGOING = 1,      /* the event had not ended at end_ns */
  CAPTURE_LAST = 2,         /* ...and never will, as far as we can see */
  CAPTURE_LOWER_BOUND = 4,  /* it began some time before start_ns */
  CAPTURE_NO_REGISTERS = 8, /* the thread was running */
  CAPTURE_PREVIEW = 32,     /* no event: decode it now, so that its names are known later */
  CAPTURE_NO_SPLIT = 16     /* sleep_ns and runqueue_ns do not apply */
};

struct capture_registers {
  uint64_t pc, sp, fp;
};

/* A capture is this header and then regions of the target's memory. The kernel only copies; the same decoder
 * then reads a capture or a live process. */
struct capture_header {
  uint64_t start_ns, end_ns, sleep_ns, runqueue_ns;
  uint64_t subject;   /* address of the carrier's record, the wait's, or the JavaThread */
  uint64_t thread;    /* of the waiting thread's record, or of the JavaThread that holds the subject up */
  uint64_t sequence;  /* of the pin on its carrier, or a JVM carrier's count of sleeps */
  uint64_t thread_id; /* this and the next two are for a JVM */
  int32_t system_call;
  uint32_t operation;
  struct capture_registers registers;
  uint32_t pid, tid; /* as the tracer's namespace sees them */
  uint8_t runtime, kind;
  uint16_t flags;
  uint32_t body_size;
  char task_name[16];
};

/* Followed by `size` bytes, padded to a multiple of 8. */
struct capture_region {
  uint64_t address, size;
};

/* For each CPU. */
struct counters {
  uint64_t lost;
  uint64_t classes_unloaded;
  uint64_t below_threshold[DURATION_BUCKETS]; /* bucket n counts durations under 2^(n+1) ns */
};

/* A carrier that started before the attach, which userspace has found in the target's records. */
struct adoption_key {
  uint32_t pid;
  uint32_t own_tid; /* as the target's namespace sees it */
};

struct adoption {
  uint64_t record, pin_sequence, pin_start_ns;
  uint64_t thread_id; /* this and the operation are for a JVM */
  uint32_t operation, runtime;
};

/* A monitor enter or wait in progress. It is keyed by its record, since it may end on another carrier. */
struct wait_key {
  uint64_t wait;
  uint64_t pid;
};

struct open_wait {
  uint64_t start_ns, thread, thread_id, monitor;
  uint32_t tid, kind;
};

/* What a pass over all tasks does. */
enum scan_mode {
  SCAN_ADOPT,
  SCAN_LIST, /* writes a capture_header for each open event */
  SCAN_CLOSE /* the same, and makes sure that nothing else will report the event */
};

#endif
