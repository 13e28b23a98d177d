/* The contract between a green-thread library and pintrace. Plain C; it needs only libc and <sys/sdt.h>.
 *
 * In exactly one source file, define PINTRACE_IMPLEMENTATION and include this header before any other.
 * Then call pintrace_carrier_start on each carrier, pintrace_mount at each switch, and pintrace_pin_begin
 * and pintrace_pin_end around each wait that keeps the carrier. PINTRACE_NO_PROBES leaves the probes out.
 *
 * The records are always kept up to date, so a tracer that attaches late still learns everything. Each
 * starts with its size and only ever grows at its end; a field left at zero means "unknown". Strings are
 * UTF-8, and the tracer reads their first 255 bytes.
 */
#ifndef PINTRACE_PROBES_H
#define PINTRACE_PROBES_H

#if defined(PINTRACE_IMPLEMENTATION) && !defined(_DEFAULT_SOURCE)
#define _DEFAULT_SOURCE 1 /* strict ISO modes hide clock_gettime and syscall */
#endif

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PINTRACE_MAGIC UINT64_C(0x65636172746e6970) /* "pintrace" */
#define PINTRACE_VERSION 1
#define PINTRACE_ROOT_SECTION ".pintrace"
#define PINTRACE_TEXT_SIZE 256
/* The probe notable_pin_end fires for every pin of this length or more, and for few of the others. */
#define PINTRACE_SHORT_PIN_NS 100000
/* Names the abstract Unix socket of the tracer that launched this process. */
#define PINTRACE_GATE_VARIABLE "PINTRACE_GATE"

enum pintrace_operation {
  PINTRACE_PARK = 1,
  PINTRACE_SLEEP = 2,
  PINTRACE_IO = 3,
  PINTRACE_MONITOR_ENTER = 4,
  PINTRACE_MONITOR_WAIT = 5,
  PINTRACE_CLASS_INIT = 6,
  PINTRACE_DECLARED = 7
};

/* What a PINTRACE_PARK or PINTRACE_IO is for. It lets a dump tell waiting for work from work that waits. */
enum pintrace_purpose {
  PINTRACE_FOR_SEMAPHORE = 1,
  PINTRACE_FOR_CONDITION = 2,
  PINTRACE_FOR_THREAD = 3,  /* its end; the subject is its pintrace_thread */
  PINTRACE_FOR_RESULT = 4,  /* of work that something else does */
  PINTRACE_FOR_MESSAGE = 5, /* from an empty queue */
  PINTRACE_FOR_ROOM = 6,    /* in a full queue */
  PINTRACE_FOR_INPUT = 7,   /* on the descriptor */
  PINTRACE_FOR_OUTPUT = 8,
  PINTRACE_FOR_TIMER = 9 /* its next turn */
};

/* Why a thread cannot unmount: a set of bits. */
enum pintrace_cause {
  PINTRACE_CAUSE_NATIVE_FRAME = 1,
  PINTRACE_CAUSE_CLASS_INITIALIZER = 2,
  PINTRACE_CAUSE_CRITICAL_SECTION = 4,
  PINTRACE_CAUSE_MONITOR_HELD = 8,
  PINTRACE_CAUSE_MONITOR_OPERATION = 16,
  PINTRACE_CAUSE_CLASS_INIT_WAIT = 32,
  PINTRACE_CAUSE_DECLARED = 64,
  PINTRACE_CAUSE_SUSPENDED = 128
};

/* A thread's status: one state, and the UNMOUNTED bit while its saved context is valid. */
enum pintrace_status {
  PINTRACE_TERMINATED = 0,
  PINTRACE_RUNNABLE = 1,
  PINTRACE_BLOCKED = 2,
  PINTRACE_WAITING = 3,
  PINTRACE_TIMED_WAITING = 4,
  PINTRACE_STATE_MASK = 0xff,
  PINTRACE_UNMOUNTED = 0x100
};

enum pintrace_resource_kind { PINTRACE_MONITOR = 1, PINTRACE_LOCK = 2, PINTRACE_CLASS = 3 };

#define PINTRACE_OWNER_MASK (~UINT64_C(7))
/* One of the other bits. If a library sets it while threads queue, a pin is blamed on that monitor first. */
#define PINTRACE_OWNER_AWAITED UINT64_C(1)

/* Something that one thread owns while others wait: a monitor, a lock, or a class being initialized. */
struct pintrace_resource {
  uint32_t size;
  uint32_t kind;
  const char* name;
  uint64_t owner; /* address of a pintrace_thread; the bits outside PINTRACE_OWNER_MASK are the library's */
};

/* One acquisition of a monitor, in a list that starts with the newest. */
struct pintrace_hold {
  uint32_t size;
  uint32_t reserved;
  struct pintrace_hold* next;
  const struct pintrace_resource* monitor;
  const void* frame; /* any address inside the stack frame that took the monitor, or null */
  const void* pc;    /* a return address into the code that took it, which tells inlined frames apart */
};

/* A scope that keeps its thread from unmounting, in a list that starts with the newest. The record must be in
 * the stack frame that opened the scope, which is how a tracer knows the line to blame. */
struct pintrace_scope {
  uint32_t size;
  uint32_t cause; /* PINTRACE_CAUSE_NATIVE_FRAME, _CRITICAL_SECTION or _DECLARED */
  struct pintrace_scope* next;
  const void* pc; /* a return address into the code that opened it, or null */
};

struct pintrace_wait {
  uint32_t size;
  uint32_t operation;
  const struct pintrace_resource* resource;
  const struct pintrace_thread* owner; /* of the resource, when the wait began */
  const struct pintrace_thread* waker; /* who released the monitor to this thread, or notified it */
  uint64_t timeout_ns;                 /* of a timed monitor wait */
  uint32_t timed_out;
  uint32_t reentering; /* a monitor wait that now waits only for the monitor */
  uint32_t purpose;
  int32_t descriptor;
  const void* subject; /* the same for all threads that wait for one thing */
};

struct pintrace_context {
  uint64_t pc, sp, fp;
};

struct pintrace_thread {
  uint32_t size;
  uint32_t status;
  struct pintrace_context saved;
  const struct pintrace_wait* wait;
  struct pintrace_hold* holds;
  uint64_t id;
  const char* name;
  uint64_t stack_top; /* the end of the outermost frame; it spares the tracer copying more than it needs */
  const struct pintrace_scheduler* scheduler; /* null for an OS thread */
  uint64_t waits; /* how many it has begun, which tells a tracer that two reads found the same one */
  struct pintrace_scope* scopes;
};

/* Thread records laid out as an array, so that a tracer can list a million threads in a few reads. */
struct pintrace_thread_block {
  uint32_t size;
  uint32_t count;
  uint64_t stride;
  const struct pintrace_thread* first;
  const struct pintrace_thread_block* next;
};

struct pintrace_scheduler {
  uint32_t size;
  uint32_t carriers;
  uint64_t runnable; /* threads queued on no particular carrier */
};

/* A carrier's pins under PINTRACE_SHORT_PIN_NS. They are timed only while notable_pin_end has a tracer. */
struct pintrace_short_pins {
  uint64_t count, total_ns;
  uint64_t latest;       /* its sequence number */
  uint64_t next_mark_ns; /* the pin that takes the total past this fires the probe, as a sample */
};

struct pintrace_carrier {
  uint32_t size;
  uint32_t tid; /* 0 while the record is free */
  struct pintrace_carrier* next;
  const struct pintrace_scheduler* scheduler;
  const struct pintrace_thread* mounted;
  uint64_t mounts;
  uint32_t enqueued, dequeued; /* their difference is the number of threads queued on this carrier */

  uint64_t pin_sequence; /* odd while a pin is open; the fields below describe the latest pin */
  uint64_t pin_start_ns; /* CLOCK_MONOTONIC */
  uint32_t pin_causes;
  uint32_t pin_nesting;
  const struct pintrace_wait* pin_wait;
  const char* pin_initializing;
  char pin_reason[PINTRACE_TEXT_SIZE];
  struct pintrace_short_pins short_pins;
};

/* Alone in the section PINTRACE_ROOT_SECTION, where a tracer finds it even after strip. */
struct pintrace_root {
  uint64_t magic;
  uint32_t version;
  uint32_t size;
  struct pintrace_carrier* carriers;
  const struct pintrace_thread_block* threads;
};

#ifndef __bpf__

/* Hidden, so that two libraries in one process each keep their own records and probes. */
#pragma GCC visibility push(hidden)

/* Makes the calling OS thread a carrier. `scheduler` may be null. Returns null when out of memory. */
struct pintrace_carrier* pintrace_carrier_start(const struct pintrace_scheduler* scheduler);
void pintrace_carrier_stop(struct pintrace_carrier* carrier);

/* Lists a block of thread records, which must never be freed. Optional. */
void pintrace_add_threads(struct pintrace_thread_block* block);

/* Call just before the carrier blocks. `phrase` replaces the operation's own; it and `initializing`, the
 * innermost class being initialized, may be null. `wait`, what it points to, and `initializing` must last
 * until pintrace_pin_end. Of nested pins only the outermost counts. */
void pintrace_pin_begin(struct pintrace_carrier* carrier, const struct pintrace_wait* wait, uint32_t causes,
                        const char* phrase, const char* initializing);
void pintrace_pin_end(struct pintrace_carrier* carrier);

/* The probes for waits that need not pin. Call them through PINTRACE_FIRE. */
void pintrace_monitor_enter_start(const struct pintrace_thread* thread, const struct pintrace_wait* wait);
void pintrace_monitor_enter_end(const struct pintrace_thread* thread, const struct pintrace_wait* wait);
void pintrace_monitor_wait_start(const struct pintrace_thread* thread, const struct pintrace_wait* wait);
void pintrace_monitor_wait_end(const struct pintrace_thread* thread, const struct pintrace_wait* wait);
void pintrace_class_init_wait_start(const struct pintrace_thread* thread, const struct pintrace_wait* wait);
void pintrace_class_init_wait_end(const struct pintrace_thread* thread, const struct pintrace_wait* wait);
void pintrace_class_unload(uint64_t class_id, const char* name);

/* The kernel raises a probe's semaphore while a tracer is attached to it. */
extern volatile unsigned short pintrace_carrier_start_semaphore, pintrace_pin_start_semaphore,
    pintrace_pin_end_semaphore, pintrace_notable_pin_end_semaphore, pintrace_monitor_enter_start_semaphore,
    pintrace_monitor_enter_end_semaphore, pintrace_monitor_wait_start_semaphore,
    pintrace_monitor_wait_end_semaphore, pintrace_class_init_wait_start_semaphore,
    pintrace_class_init_wait_end_semaphore, pintrace_class_unload_semaphore;

#pragma GCC visibility pop

#ifdef PINTRACE_NO_PROBES
#define PINTRACE_ENABLED(probe) 0
#else
#define PINTRACE_ENABLED(probe) __builtin_expect(pintrace_##probe##_semaphore != 0, 0)
#endif

#define PINTRACE_FIRE(probe, ...) (PINTRACE_ENABLED(probe) ? pintrace_##probe(__VA_ARGS__) : (void)0)

/* Call at every switch, and at a yield that finds nothing else to run. A null `thread` leaves the carrier
 * empty. */
static inline void pintrace_mount(struct pintrace_carrier* carrier, const struct pintrace_thread* thread) {
  __atomic_store_n(&carrier->mounted, thread, __ATOMIC_RELAXED);
  __atomic_store_n(&carrier->mounts, carrier->mounts + 1, __ATOMIC_RELAXED);
}

#endif /* __bpf__ */

#ifdef __cplusplus
}
#endif

#endif /* PINTRACE_PROBES_H */

#if defined(PINTRACE_IMPLEMENTATION) && !defined(PINTRACE_IMPLEMENTED)
#define PINTRACE_IMPLEMENTED

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__ /* sys/sdt.h is not pedantic */
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wgnu-zero-variadic-macro-arguments"
#endif

#ifdef PINTRACE_NO_PROBES
#define PINTRACE_PROBE(probe, a, b, c, d, e, f) \
  ((void)(a), (void)(b), (void)(c), (void)(d), (void)(e), (void)(f))
#else
#define _SDT_HAS_SEMAPHORES 1
#define STAP_SDT_ARG_CONSTRAINT r /* old libbpf cannot parse every memory operand */
#include <sys/sdt.h>
#define PINTRACE_PROBE(probe, a, b, c, d, e, f)                                                           \
  STAP_PROBE6(pintrace, probe, (uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d), (uint64_t)(e), \
              (uint64_t)(f));                                                                             \
  __asm__ volatile("" ::: "memory")
#endif

/* One site for each probe: attaching and detaching cost time by the site. An unused one is kept, because a
 * linker that discards it leaves its note behind, pointing nowhere. */
#ifdef __clang__
#define PINTRACE_SITE __attribute__((noinline, used, retain))
#else
#define PINTRACE_SITE __attribute__((noipa, used, retain))
#endif

#define PINTRACE_SEMAPHORE(probe) \
  __attribute__((used, section(".probes"))) volatile unsigned short pintrace_##probe##_semaphore = 0

/* The section starts a page of the file. lld maps the page before it twice, and the kernel would raise the
 * semaphores in the copy that nobody reads. */
#ifdef __aarch64__
__attribute__((aligned(65536))) PINTRACE_SEMAPHORE(carrier_start);
#else
__attribute__((aligned(4096))) PINTRACE_SEMAPHORE(carrier_start);
#endif
PINTRACE_SEMAPHORE(pin_start);
PINTRACE_SEMAPHORE(pin_end);
PINTRACE_SEMAPHORE(notable_pin_end);
PINTRACE_SEMAPHORE(monitor_enter_start);
PINTRACE_SEMAPHORE(monitor_enter_end);
PINTRACE_SEMAPHORE(monitor_wait_start);
PINTRACE_SEMAPHORE(monitor_wait_end);
PINTRACE_SEMAPHORE(class_init_wait_start);
PINTRACE_SEMAPHORE(class_init_wait_end);
PINTRACE_SEMAPHORE(class_unload);

__attribute__((used, section(PINTRACE_ROOT_SECTION))) static struct pintrace_root pintrace_the_root = {
    PINTRACE_MAGIC, PINTRACE_VERSION, sizeof(struct pintrace_root), NULL, NULL};

#define PINTRACE_PIN_PROBE(probe)                                                                         \
  PINTRACE_SITE static void pintrace_fire_##probe(const struct pintrace_carrier* carrier, uint64_t pin) { \
    PINTRACE_PROBE(probe, carrier, pin, carrier->mounted ? carrier->mounted->id : 0,                      \
                   pin ? carrier->pin_wait->operation : 0, carrier->pin_causes, &carrier->pin_reason[0]); \
  }

#define PINTRACE_WAIT_PROBE(probe)                                                                           \
  PINTRACE_SITE void pintrace_##probe(const struct pintrace_thread* thread,                                  \
                                      const struct pintrace_wait* wait) {                                    \
    PINTRACE_PROBE(probe, thread, wait, thread->id, wait->resource, wait->timeout_ns, wait->resource->name); \
  }

PINTRACE_PIN_PROBE(pin_start)
PINTRACE_PIN_PROBE(pin_end)
PINTRACE_PIN_PROBE(notable_pin_end)
PINTRACE_WAIT_PROBE(monitor_enter_start)
PINTRACE_WAIT_PROBE(monitor_enter_end)
PINTRACE_WAIT_PROBE(monitor_wait_start)
PINTRACE_WAIT_PROBE(monitor_wait_end)
PINTRACE_WAIT_PROBE(class_init_wait_start)
PINTRACE_WAIT_PROBE(class_init_wait_end)

PINTRACE_SITE void pintrace_class_unload(uint64_t class_id, const char* name) {
  PINTRACE_PROBE(class_unload, class_id, name, 0, 0, 0, 0);
}

PINTRACE_SITE static void pintrace_fire_carrier_start(const struct pintrace_carrier* carrier) {
  PINTRACE_PROBE(carrier_start, carrier, 0, 0, 0, 0, 0);
}

#ifdef __clang__
#pragma clang diagnostic pop
#endif

/* A tracer that launched us hangs up once it has attached. So does the kernel, if the tracer dies. */
__attribute__((constructor)) static void pintrace_pass_gate(void) {
  enum { longest_hold_ms = 5000 };
  static int passed;
  const char* name = getenv(PINTRACE_GATE_VARIABLE);
  struct sockaddr_un address;
  struct pollfd gate = {-1, POLLIN, 0};
  if (!name || strlen(name) >= sizeof address.sun_path || __atomic_load_n(&passed, __ATOMIC_RELAXED)) return;
  memset(&address, 0, sizeof address);
  address.sun_family = AF_UNIX;
  memcpy(address.sun_path + 1, name, strlen(name));
  gate.fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (gate.fd < 0) return;
  if (connect(gate.fd, (const struct sockaddr*)&address,
              (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name))) == 0) {
    while (poll(&gate, 1, longest_hold_ms) < 0 && errno == EINTR) {
    }
  }
  close(gate.fd);
  __atomic_store_n(&passed, 1, __ATOMIC_RELAXED);
}

/* Carrier records are reused but never freed, so a tracer can walk their list at any moment. */
static struct pintrace_carrier* pintrace_claim_carrier(uint32_t tid) {
  enum { cache_line = 64 };
  void* memory = NULL;
  struct pintrace_carrier* carrier = __atomic_load_n(&pintrace_the_root.carriers, __ATOMIC_ACQUIRE);
  for (; carrier; carrier = carrier->next) {
    uint32_t unused = 0;
    if (__atomic_compare_exchange_n(&carrier->tid, &unused, tid, 0, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
      return carrier;
    }
  }
  if (posix_memalign(&memory, cache_line, sizeof *carrier) != 0) return NULL;
  carrier = (struct pintrace_carrier*)memset(memory, 0, sizeof *carrier);
  carrier->size = sizeof *carrier;
  carrier->tid = tid;
  while (!__atomic_compare_exchange_n(&pintrace_the_root.carriers, &carrier->next, carrier, 0,
                                      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
  }
  return carrier;
}

struct pintrace_carrier* pintrace_carrier_start(const struct pintrace_scheduler* scheduler) {
  struct pintrace_carrier* carrier = NULL;
  pintrace_pass_gate();
  carrier = pintrace_claim_carrier((uint32_t)syscall(SYS_gettid));
  if (!carrier) return NULL;
  carrier->scheduler = scheduler;
  if (PINTRACE_ENABLED(carrier_start)) pintrace_fire_carrier_start(carrier);
  return carrier;
}

/* With no pin, the probe only has the tracer read the totals, for the last time. */
static void pintrace_hand_in_totals(const struct pintrace_carrier* carrier) {
  if (PINTRACE_ENABLED(notable_pin_end) && carrier->short_pins.count)
    pintrace_fire_notable_pin_end(carrier, 0);
}

/* A tracer sees the other carriers being killed, while their records can still be read. */
__attribute__((destructor)) static void pintrace_at_exit(void) {
  const struct pintrace_carrier* carrier = __atomic_load_n(&pintrace_the_root.carriers, __ATOMIC_ACQUIRE);
  if (!PINTRACE_ENABLED(notable_pin_end)) return;
  for (; carrier; carrier = carrier->next) {
    if (__atomic_load_n(&carrier->tid, __ATOMIC_RELAXED) == (uint32_t)syscall(SYS_gettid))
      pintrace_hand_in_totals(carrier);
  }
}

void pintrace_carrier_stop(struct pintrace_carrier* carrier) {
  pintrace_mount(carrier, NULL);
  pintrace_hand_in_totals(carrier);
  carrier->scheduler = NULL;
  __atomic_store_n(&carrier->tid, 0, __ATOMIC_RELEASE);
}

void pintrace_add_threads(struct pintrace_thread_block* block) {
  block->next = NULL;
  while (!__atomic_compare_exchange_n(&pintrace_the_root.threads, &block->next, block, 0, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED)) {
  }
}

/* Returns the new length. A cut falls between characters, and nothing is appended after it. */
static size_t pintrace_append(char* reason, size_t length, const char* text) {
  const size_t longest = PINTRACE_TEXT_SIZE - 1;
  size_t count = 0;
  if (length > longest || !text) return length;
  count = strnlen(text, longest - length);
  while (count > 0 && ((unsigned char)text[count] & 0xc0U) == 0x80U) count--;
  memcpy(reason + length, text, count);
  reason[length + count] = '\0';
  return text[count] ? PINTRACE_TEXT_SIZE : length + count;
}

static const char* pintrace_phrase(uint32_t operation) {
  switch (operation) {
    case PINTRACE_SLEEP:
      return "Slept";
    case PINTRACE_IO:
      return "Waited for I/O";
    case PINTRACE_MONITOR_ENTER:
      return "Blocked on monitor enter";
    case PINTRACE_MONITOR_WAIT:
      return "Waited in Object.wait";
    case PINTRACE_CLASS_INIT:
      return "Waited for initialization of klass ";
    default:
      return "Parked";
  }
}

static uint64_t pintrace_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

void pintrace_pin_begin(struct pintrace_carrier* carrier, const struct pintrace_wait* wait, uint32_t causes,
                        const char* phrase, const char* initializing) {
  size_t length = 0;
  if (carrier->pin_nesting++ > 0) return;
  length = pintrace_append(carrier->pin_reason, 0, phrase ? phrase : pintrace_phrase(wait->operation));
  if (!phrase && wait->operation == PINTRACE_CLASS_INIT && wait->resource) {
    length = pintrace_append(carrier->pin_reason, length, wait->resource->name);
  }
  length =
      pintrace_append(carrier->pin_reason, length, initializing ? " when initializing " : " when pinned");
  pintrace_append(carrier->pin_reason, length, initializing);
  carrier->pin_wait = wait;
  carrier->pin_causes = causes;
  carrier->pin_initializing = initializing;
  carrier->pin_start_ns = pintrace_now_ns();
  __atomic_store_n(&carrier->pin_sequence, carrier->pin_sequence + 1, __ATOMIC_RELEASE);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (PINTRACE_ENABLED(pin_start)) pintrace_fire_pin_start(carrier, carrier->pin_sequence);
}

/* A probe is a trap, which costs as much as a short pin does. So those are summed instead, and sampled by
 * their time, at distances that vary so that no pattern of pins can fall in step with them. */
static int pintrace_is_notable(struct pintrace_carrier* carrier, uint64_t pin) {
  enum { least_distance_ns = 5 * PINTRACE_SHORT_PIN_NS, random_bits = 20 };
  struct pintrace_short_pins* pins = &carrier->short_pins;
  const uint64_t now_ns = pintrace_now_ns();
  const uint64_t duration_ns = now_ns - carrier->pin_start_ns;
  if (duration_ns == 0 || duration_ns >= PINTRACE_SHORT_PIN_NS) return 1; /* a faked clock may stand still */
  pins->count++;
  pins->total_ns += duration_ns;
  __atomic_store_n(&pins->latest, pin, __ATOMIC_RELEASE);
  if (pins->total_ns < pins->next_mark_ns) return 0;
  pins->next_mark_ns += least_distance_ns + (now_ns * UINT64_C(0x9e3779b97f4a7c15) >> (64 - random_bits));
  return 1;
}

void pintrace_pin_end(struct pintrace_carrier* carrier) {
  const uint64_t pin = carrier->pin_sequence;
  if (carrier->pin_nesting == 0) return;
  if (--carrier->pin_nesting > 0) return;
  /* Closed before the semaphore is read: a tracer that finds the pin open is then sure to get the probe. */
  __atomic_store_n(&carrier->pin_sequence, pin + 1, __ATOMIC_RELEASE);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (PINTRACE_ENABLED(notable_pin_end) && pintrace_is_notable(carrier, pin))
    pintrace_fire_notable_pin_end(carrier, pin);
  if (PINTRACE_ENABLED(pin_end)) pintrace_fire_pin_end(carrier, pin);
}

#endif /* PINTRACE_IMPLEMENTATION */
