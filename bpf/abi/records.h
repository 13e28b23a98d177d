/* What the BPF programs and userspace exchange. */
#ifndef PINTRACE_BPF_ABI_RECORDS_H
#define PINTRACE_BPF_ABI_RECORDS_H

#include <stdint.h>

#include "bpf/abi/runtime_list.h"

enum {
  CAPTURE_BODY_SIZE = 272 * 1024, /* a whole default green stack, and the records around it */
  MOST_CAPTURE_SLOTS = 256,
  LARGEST_REGION = 4096, /* no page is smaller */
  LONGEST_TEXT = 256,
  BOARD_SIZE = 8192,
  KERNEL_STACK_DEPTH = 48,
  LONGEST_PATH = 512,
  MOST_POLLED_IN_PIN = 2,       /* what the pin waits for, and what interrupts it */
  SHORT_PIN_NS = 100 * 1000,    /* a runtime may sum shorter pins itself, and spare them their probe */
  SECOND_LOOK_NS = 1000 * 1000, /* after a capture whose names need its process, the rings are read again */
  SAMPLE_GAP_NS = 2500 * 1000   /* on average, at the highest rate */
};

enum capture_kind {
  KIND_PINNED,
  KIND_BLOCKED,
  KIND_BUSY,
  KIND_MONITOR_ENTER,
  KIND_MONITOR_WAIT,
  KIND_LONG_TURN
};

/* What a thread that no probe speaks for is doing. */
enum capture_operation {
  OPERATION_NONE,
  OPERATION_PARK,
  OPERATION_MONITOR_ENTER,
  OPERATION_MONITOR_WAIT,
  OPERATION_CLASS_INIT,
  OPERATION_NATIVE, /* anything that its runtime is unaware of; the stack starts at the registers */
  OPERATION_SLEEP,
  OPERATION_GLOBAL_LOCK /* the one that lets a single thread at a time run the program's code */
};

enum capture_flag {
  CAPTURE_ONGOING = 1,             /* the event had not ended at end_ns */
  CAPTURE_LAST = 2,                /* ...and no later capture of it will come */
  CAPTURE_LOWER_BOUND = 4,         /* it began some time before start_ns */
  CAPTURE_NO_REGISTERS = 8,        /* the thread was running */
  CAPTURE_ALSO_MONITOR_EVENT = 16, /* this pin is to be reported as a monitor event too */
  CAPTURE_FOR_NAMES = 32,          /* no event: decode it now, so that its names are known later */
  CAPTURE_FOR_RUN = 64,            /* no event: a stack during a run, whose own capture has no memory */
  CAPTURE_NO_COPY = 128,           /* it was open before the attach, and the kernel has none of its memory */
  CAPTURE_HAS_FD = 256,            /* of a pin: `awaited_fd` is what it waits on */
  CAPTURE_ON_LOOP = 512            /* its carrier runs an event loop */
};

struct capture_registers {
  uint64_t pc, sp, fp;
};

/* A capture is this header and then regions of the target's memory. The kernel only copies; the same decoder
 * then reads a capture or a live process. */
struct capture_header {
  uint64_t start_ns, end_ns, sleep_ns, runqueue_ns;
  uint64_t kernel_cpu_ns, fault_wait_ns; /* of a busy event */
  uint64_t weight_ns;                    /* of a sample of the waits under the threshold, or 0 */
  uint64_t pool;                         /* address of the scheduler's record, if any; a loop's `subject` */
  uint64_t subject;  /* address of the carrier's record, the wait's, or the runtime's own for the thread */
  uint64_t thread;   /* of the waiting thread's record, or of the thread that owns what is awaited */
  uint64_t sequence; /* of the pin on its carrier, or the count of sleeps of the carrier or the run */
  uint64_t thread_id;
  uint64_t arguments[2];         /* of the system call; of an open monitor event, the first is the monitor */
  uint64_t opened_path;          /* the address of the path that the call opens, or 0 */
  uint64_t interpreter_position; /* of a running thread: the register in which an interpreter has that */
  uint64_t link_register;        /* on a processor that has one; a leaf function's return address is there */
  int32_t awaited_fd;
  uint32_t reserved;
  int32_t system_call; /* negative in a page fault */
  uint16_t operation;  /* a capture_operation */
  uint16_t board_place;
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

enum object_kind { OBJECT_NONE, OBJECT_FILE, OBJECT_PIPE, OBJECT_SOCKET, OBJECT_MAPPED_FILE };

struct awaited_object {
  uint64_t inode;
  int32_t fd;
  uint16_t kind, family, socket_type, own_port;
  uint16_t peer_port; /* this and the address are in network order */
  uint8_t peer[16];
  uint8_t rooted; /* the path reaches the root */
  uint8_t reserved;
  uint64_t path_size;
  char path[2 * LONGEST_PATH]; /* its parts from the last to the first, each ending in a zero */
};

/* The region with an awaited_object that a pin may be waiting on. No process has that address. */
static inline uint64_t address_of_descriptor(uint32_t fd) { return UINT64_C(5) << 61 | (uint64_t)fd << 12; }

enum text_encoding { ENCODING_UTF8, ENCODING_LATIN1, ENCODING_UTF16 };

struct waker {
  uint64_t thread_id; /* of the green thread that it was running, or 0 */
  uint32_t tid;
  uint16_t name_size, name_encoding; /* of `thread_name` */
  char task_name[16];
  char thread_name[128];
};

/* The region with the waker of a monitor enter, who owned the monitor until then. */
#define RELEASER_ADDRESS (UINT64_C(3) << 62)

/* The first region of a blocked event or a run's stack, at an address that no process has. */
#define KERNEL_SIDE_ADDRESS (UINT64_C(1) << 63)
struct kernel_side {
  uint64_t stack[KERNEL_STACK_DEPTH];
  struct waker waker;
  struct awaited_object object;
};

/* What holds one carrier now. Userspace reads these without a system call. Carriers that find the board full
 * share entry 0. */
struct board_entry {
  uint64_t since_ns[KIND_BUSY + 1]; /* the start of an announced pin, a sleep and a run; 0 for none */
  uint64_t
      ended_ns[KIND_BLOCKED + 1]; /* the sums of its pins and blocked calls that are over, however short */
  uint64_t undecided_since_ns;    /* its run may turn out to have ended then */
  uint64_t pool;
  uint32_t tid; /* 0 while the place is free */
  uint32_t pid;
  int32_t awaited_fd;  /* userspace fills it in for a poll that was found open */
  uint32_t sleep_kind; /* whether the sleep is a pin or a blocked call */
  uint64_t ever_taken;
  uint64_t is_idle; /* of a loop: it sleeps until there are events */
  uint64_t rest_of_cache_lines[5];
};

/* For each CPU. */
struct counters {
  uint64_t lost;
  uint64_t classes_unloaded;
  uint64_t saw_scheduler; /* in a process that was ending */
  uint64_t below_threshold, below_threshold_ns;
  uint64_t short_duration_bits;               /* the durations of those, ORed, which bounds the longest */
  uint64_t since_mark_ns, sample_distance_ns; /* see draw_sample */
};

/* A carrier that started before the attach, which userspace has found in the target's records. */
struct seed_key {
  uint32_t pid;
  uint32_t own_tid; /* as the target's namespace sees it */
};

enum seed_role {
  ROLE_CARRIER,
  ROLE_LOOP,       /* an event loop, which is a scheduler with one carrier */
  ROLE_KNOWN_LOOP, /* the same, and only its layout is new */
  ROLE_FORMER_LOOP
};

/* The runtime's sums for one carrier, each plus 1. They are 0 until they have been read. */
struct short_pin_sums {
  uint64_t count, total_ns;
};

struct carrier_seed {
  uint64_t subject, pool, pin_sequence, pin_start_ns;
  uint64_t read_ns;   /* a time before the record was read */
  uint64_t thread_id; /* of the mounted thread, or 0 */
  struct short_pin_sums short_pins;
  /* These two are for a runtime without probes. */
  uint64_t sleeps;    /* the task's count, from before userspace read the rest */
  uint64_t identity;  /* of its wait */
  uint32_t operation; /* what it would mean for the carrier to be asleep now */
  uint16_t runtime;
  uint16_t role; /* a seed_role */
  struct loop_layout loop;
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
  SCAN_REGISTER, /* starts to watch the processes that have a layout, and the carriers that have a seed */
  SCAN_LIST,     /* writes a capture without user memory for each open event */
  SCAN_CLOSE,    /* the same, and makes sure that nothing else will report the event */
  SCAN_DESCRIBE, /* writes a capture with one descriptor of one carrier */
  SCAN_POINTERS  /* writes the thread pointer of each thread of one process */
};

/* Adds a value to the hash that identifies a mount or a wait. */
static inline uint64_t mix(uint64_t hash, uint64_t value) {
  return (hash ^ value) * 0x9e3779b97f4a7c15ULL + 1;
}

#endif
