/* The terms in which a runtime answers the core's questions about the current task. */
#pragma once

#include "bpf/arch/processor.h"

/* What a carrier is running. */
struct mounted {
  __u64 identity; /* differs for each mount; 0 if nothing is mounted */
  __u64 subject, thread_id;
  __u32 collections; /* when this count changes, so may the identity of one mount */
  __u8 runtime, in_pin;
  __u8 on_loop; /* what is mounted is one callback of an event loop */
};

/* One call from managed code into native code, which may make many system calls. */
struct native_call {
  __u64 site; /* 0 if the runtime cannot tell its calls apart */
  __u64
      state; /* differs from that of the next call from there, and once a collector has changed the frames */
};

/* What a sleep is for. */
struct sleep {
  __u64 subject, thread_id;
  __u64 identity; /* a hash that all sleeps of one wait share */
  struct native_call call;
  __u8 operation;             /* OPERATION_NONE if the sleep can be no event */
  __u8 runtime, on_carrier;   /* a green thread is mounted */
  __u8 on_loop;               /* the carrier runs an event loop; with no `on_carrier`, that is idle */
  __u8 in_pin;                /* it is part of an announced pin */
  __u8 may_sleep_again;       /* waking need not be the end of this wait */
  __u8 may_continue_previous; /* this need not be the wait's first sleep */
  __u8 is_told_by_call;       /* a sleep in the same call, with the same stack pointer, is of the same kind */
};

/* What the record of a carrier with probes says of its pins. */
struct pin_state {
  __u64 sequence; /* odd while a pin is open */
  __u64 start_ns; /* of the latest pin, on the process's clock */
  __u64 pool;
  __u64 mount; /* the identity of what is mounted, or 0 */
  __u32 own_tid;
};

struct short_pins {
  __u64 count, total_ns;
  __u64 latest; /* its sequence */
};
