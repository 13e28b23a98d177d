/* Copies the records of pintrace/probes.h that an event refers to. For BPF and for userspace. */
#pragma once

#include <pintrace/probes.h>

#include "bpf/copying/copy.h"

#define READ_FIELD(to, type, address, field) read_word(to, (address) + offsetof(struct type, field))
#define COPIED_FIELD(to, type, place, field) copied_word(to, place, offsetof(struct type, field))

enum { WAIT_FIXED_PART = offsetof(struct pintrace_wait, purpose) };
enum { CARRIER_FIXED_PART = offsetof(struct pintrace_carrier, pin_reason), MOST_OWNED_MONITORS = 256 };

COPY_FUNCTION int copy_resource(copy_target to, uint64_t address) {
  const uint32_t resource = copy_region(to, address, sizeof(struct pintrace_resource));
  return resource && copy_text(to, COPIED_FIELD(to, pintrace_resource, resource, name));
}

/* Returns the place of the thread's record. */
COPY_FUNCTION uint32_t copy_identity(copy_target to, uint64_t address) {
  const uint32_t thread = copy_region(to, address, sizeof(struct pintrace_thread));
  if (thread) copy_text(to, COPIED_FIELD(to, pintrace_thread, thread, name));
  return thread;
}

COPY_FUNCTION int copy_wait(copy_target to, uint64_t address) {
  const uint32_t wait = copy_region(to, address, WAIT_FIXED_PART);
  copy_resource(to, COPIED_FIELD(to, pintrace_wait, wait, resource));
  copy_identity(to, COPIED_FIELD(to, pintrace_wait, wait, owner));
  copy_identity(to, COPIED_FIELD(to, pintrace_wait, wait, waker));
  return 0;
}

struct monitors_copy {
  uint64_t next, last_monitor;
  copy_target to;
};

COPY_STEP long copy_next_monitor(uint32_t turn __attribute__((unused)), struct monitors_copy* copy) {
  const uint32_t entry = copy_region(copy->to, copy->next, sizeof(struct pintrace_hold));
  const uint64_t monitor = COPIED_FIELD(copy->to, pintrace_hold, entry, monitor);
  if (monitor != copy->last_monitor) copy_resource(copy->to, monitor);
  copy->last_monitor = monitor;
  copy->next = COPIED_FIELD(copy->to, pintrace_hold, entry, next);
  return !copy->next;
}
REPEATABLE(copy_next_monitor)

/* With the monitors that it owns, and its stack from `sp` up. The stack goes last, so it is what gets cut. */
COPY_FUNCTION int copy_thread(copy_target to, uint64_t address, uint64_t sp) {
  const uint32_t thread = copy_identity(to, address);
  struct monitors_copy monitors = {COPIED_FIELD(to, pintrace_thread, thread, holds), 0, to};
  if (monitors.next) repeat(MOST_OWNED_MONITORS, copy_next_monitor, &monitors);
  return copy_range(to, sp, COPIED_FIELD(to, pintrace_thread, thread, stack_top));
}

/* `address` is that of the carrier's record. */
COPY_FUNCTION int copy_green_pin(copy_target to, uint64_t address, uint64_t sp) {
  const uint32_t carrier = copy_region(to, address, CARRIER_FIXED_PART);
  copy_text(to, address + CARRIER_FIXED_PART);
  copy_text(to, COPIED_FIELD(to, pintrace_carrier, carrier, pin_initializing));
  copy_wait(to, COPIED_FIELD(to, pintrace_carrier, carrier, pin_wait));
  return copy_thread(to, COPIED_FIELD(to, pintrace_carrier, carrier, mounted), sp);
}

/* The same, for a thread that is blocked or busy outside a pin. */
COPY_FUNCTION int copy_green_mounted(copy_target to, uint64_t address, uint64_t sp) {
  const uint32_t carrier = copy_region(to, address, CARRIER_FIXED_PART);
  const uint64_t thread = COPIED_FIELD(to, pintrace_carrier, carrier, mounted);
  copy_wait(to, READ_FIELD(to, pintrace_thread, thread, wait));
  return copy_thread(to, thread, sp);
}

COPY_INLINE void copy_green_monitor_wait(copy_target to, uint64_t wait, uint64_t thread, uint64_t sp) {
  copy_wait(to, wait);
  copy_thread(to, thread, sp);
}
