/* The least that a fiber library must do to be traceable. */
#define PINTRACE_IMPLEMENTATION
#include <pintrace/probes.h>

void pin_in_c(int count);

static __attribute__((noinline)) void wait_for_disk(struct pintrace_carrier* carrier) {
  const struct pintrace_wait wait = {.size = sizeof wait, .operation = PINTRACE_IO};
  const struct timespec length = {0, 2000000};
  pintrace_pin_begin(carrier, &wait, PINTRACE_CAUSE_NATIVE_FRAME, NULL, NULL);
  nanosleep(&length, NULL);
  pintrace_pin_end(carrier);
}

void pin_in_c(int count) {
  const struct pintrace_thread fiber = {.size = sizeof fiber, .id = 7, .name = "c-fiber"};
  struct pintrace_carrier* carrier = pintrace_carrier_start(NULL);
  pintrace_mount(carrier, &fiber);
  while (count-- > 0) wait_for_disk(carrier);
  pintrace_carrier_stop(carrier);
}
