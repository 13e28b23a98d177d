/* Chooses waits under the threshold by their time, so that a site's weights add up to the time that it took.
 */
#pragma once

#include "bpf/core/settings.h"

/* Each sample moves this on by a gap. The further it gets ahead of the clock, the more time the next
 * sample stands for, which bounds their rate. */
__u64 samples_paid_until_ns = 0;

static __always_inline __u64 period_at(__u64 now_ns) {
  enum { SHORTEST_PERIOD_NS = 512 * 1024, LEAD_TO_DOUBLE_NS = 50 * 1000 * 1000, MOST_DOUBLINGS = 16 };
  const __u64 lead_ns = larger(samples_paid_until_ns, now_ns) - now_ns;
  return (__u64)SHORTEST_PERIOD_NS << smaller(lead_ns / LEAD_TO_DOUBLE_NS, MOST_DOUBLINGS);
}

/* Each sample moves this on by the long gap. While it is not too far ahead, the short one will do. So a brief
 * trace or incident gets many samples, and one that goes on for days costs little. */
__u64 burst_paid_until_ns = 0;

static __always_inline __u64 next_gap(__u64 now_ns) {
  enum { LONG_GAP_NS = 8 * SAMPLE_GAP_NS, SAMPLES_IN_BURST = 2500 };
  const __u64 lead_ns = larger(burst_paid_until_ns, now_ns) - now_ns;
  const __u64 most_ns = (__u64)SAMPLES_IN_BURST * LONG_GAP_NS;
  burst_paid_until_ns = now_ns + smaller(lead_ns, most_ns) + LONG_GAP_NS;
  return lead_ns < most_ns ? SAMPLE_GAP_NS : LONG_GAP_NS;
}

/* The distance varies, or waits that take turns could fall in step with it. */
static __always_inline __u64 distance_for(__u64 period_ns) {
  return period_ns / 2 + (period_ns >> 16) * (__u16)bpf_get_prandom_u32();
}

/* For time that was spent in a short wait. Returns the weight of its sample, or 0 if it gets none.
 *
 * Each CPU lays its short waits end to end, and marks that line at random distances. A wait gets the
 * distances that lead up to the marks in it, so the weights add up to the whole time, whatever the period
 * does. */
__noinline __u64 draw_sample(__u64 duration_ns, __u64 now_ns) {
  enum { MOST_MARKS = 2 };
  struct counters* counts = this_cpu_counters();
  if (!counts) return 0;
  if (!counts->sample_distance_ns) counts->sample_distance_ns = distance_for(period_at(now_ns));
  counts->since_mark_ns += duration_ns;
  if (counts->since_mark_ns < counts->sample_distance_ns) return 0;

  samples_paid_until_ns = larger(samples_paid_until_ns, now_ns) + next_gap(now_ns);
  const __u64 period_ns = period_at(now_ns);
  __u64 weight_ns = counts->sample_distance_ns;
  __u64 rest_ns = counts->since_mark_ns - weight_ns;
  /* In a wait that spans many, only the last few matter. */
  if (rest_ns > period_ns) {
    weight_ns += rest_ns - period_ns;
    rest_ns = period_ns;
  }
  __u64 distance_ns = distance_for(period_ns);
  for (int mark = 0; mark < MOST_MARKS && distance_ns <= rest_ns; mark++) {
    weight_ns += distance_ns;
    rest_ns -= distance_ns;
    distance_ns = distance_for(period_ns);
  }
  counts->since_mark_ns = rest_ns;
  counts->sample_distance_ns = distance_ns;
  return weight_ns;
}

/* Copying a deep stack can take long. The next sample then comes later, so that all take 0.5% of a CPU.
 */
static __always_inline void pay_for_sample(__u64 copying_ns) {
  enum { SHARE = 200, LONGEST_NS = 2 * 1000 * 1000 /* any more was stolen */ };
  samples_paid_until_ns += larger(SHARE * smaller(copying_ns, LONGEST_NS), SAMPLE_GAP_NS) - SAMPLE_GAP_NS;
}
