/* Pins under SHORT_PIN_NS, which a runtime sums in the carrier's record. Few of them fire a probe. */
#pragma once

#include "bpf/core/carriers.h"

static __always_inline bool has_summed_pins(const struct carrier* carrier) {
  return leaves_short_pins && carrier->counted.count;
}

/* The first reading is only where counting starts. It swaps, since a tick may interrupt a probe's program. */
static __always_inline __u64 take_growth(uint64_t* counted, __u64 sum) {
  const __u64 before = __sync_lock_test_and_set(counted, sum + 1);
  return before && before <= sum ? sum + 1 - before : 0;
}

/* For the current task, whose record has this sequence. Returns the sequence of its latest short pin.
 */
__noinline __u64 count_short_pins(struct carrier* carrier, __u64 sequence) {
  struct short_pins pins;
  if (!carrier || !read_short_pins(&pins, carrier->record)) return 0;
  carrier->first_uncounted = sequence | 1;
  const __u64 count = take_growth(&carrier->counted.count, pins.count);
  const __u64 total_ns = take_growth(&carrier->counted.total_ns, pins.total_ns);
  if (!count && !total_ns) return pins.latest;
  count_below_threshold(count, total_ns, smaller(total_ns, SHORT_PIN_NS));
  entry_at(carrier->board_place)->ended_ns[KIND_PINNED] += total_ns;
  carrier->unsampled_ns += total_ns;
  return pins.latest;
}

/* For a trace that ends during a pin. Each one before it that was not counted is short, or it would have
 * fired the probe. Only the carrier itself could read their time, which is less than lies between two
 * samples. */
static __always_inline void count_pins_before(const struct carrier* carrier, __u64 sequence) {
  if (has_summed_pins(carrier) && carrier->first_uncounted && sequence > carrier->first_uncounted)
    count_below_threshold((sequence - carrier->first_uncounted) / 2, 0, SHORT_PIN_NS);
}

static __always_inline void register_short_pins(struct carrier* carrier, const struct carrier_seed* found) {
  if (!leaves_short_pins) return;
  __sync_val_compare_and_swap(&carrier->counted.total_ns, 0, found->short_pins.total_ns);
  __sync_val_compare_and_swap(&carrier->counted.count, 0, found->short_pins.count);
  __sync_val_compare_and_swap(&carrier->first_uncounted, 0, found->pin_sequence | 1);
}
