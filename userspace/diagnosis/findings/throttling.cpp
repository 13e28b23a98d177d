// The threads want a CPU and do not get one.
#include <algorithm>

#include "diagnosis/findings/case.hpp"
#include "diagnosis/load/usage.hpp"

namespace pintrace {

std::vector<Finding> find_throttling(const Case& of) {
  const Usage& usage = of.facts().usage;
  const std::vector<Schedulers>& schedulers = of.facts().schedulers.by_state;
  const bool is_saturated = !schedulers.empty() && schedulers.front().state == Verdict::saturated;
  if (!is_throttled(usage) && !(is_saturated && keeps_carriers_from_cpu(usage))) return {};
  // Threads that keep yielding want any amount of CPU time, so more would not help.
  if (is_saturated && is_yield_storm(of)) return {};

  using By = Throttling::By;
  const bool is_by_runtime = !is_throttled(usage) && has_busy_runtime(usage) && is_mostly_runtime(usage);
  Finding finding = of.begin_finding(Verdict::throttled);
  finding.detail = Throttling{
      .by = usage.quota     ? By::quota
            : is_by_runtime ? By::runtime
                            : By::neighbours,
      .wanted = std::min<double>(per_second(usage.threads.cpu + usage.threads.runqueue, usage), usage.cpus),
      .got = per_second(usage.process_cpu, usage),
      .is_of_carriers = !schedulers.empty() && 2 * usage.carriers.runqueue > usage.threads.runqueue};
  return {std::move(finding)};
}

}  // namespace pintrace
