// A dump is a short trace without probes.
#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "model/no_sink.hpp"
#include "session/collector.hpp"
#include "session/setup.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

struct DumpSink final : NoSink {
  void diagnose(const Dump& taken) override { dump = taken; }

  std::optional<Dump> dump;
};

// Returns once the carriers that are not held have had the time to pass a threshold.
void observe(Collector& collector, Pid pid, const TraceOptions& options) {
  const Nanos start = monotonic_now();
  const CarrierWatch::Tally first = collector.tally(pid);
  for (CarrierWatch::Tally now = first; now.held < now.carriers; now = collector.tally(pid)) {
    const Nanos elapsed = monotonic_now() - start;
    // A run takes longer to get there if its carrier has to share a CPU.
    const Nanos for_runs =
        std::max<Nanos>(options.busy_threshold * 5 / 4, now.switches == first.switches ? 500ms : 0ms);
    if (elapsed > options.threshold && (now.held + now.idle >= now.carriers || elapsed > for_runs)) break;
    std::this_thread::sleep_for(10ms);
    collector.collect({});
  }
  collector.collect({});
}

}  // namespace

Dump take_dump(const TraceOptions& options) {
  const Pid pid = options.target.pids.front();
  take_over_process();
  const Fd process = open_process(pid);
  if (is_stopped(pid)) {
    throw Error(fmt::format(
        "process {} is stopped, so none of its threads runs; end its debugger, or go on with: kill -CONT {}",
        pid, pid));
  }
  KernelSettings settings = kernel_settings(options, {});
  settings.kinds = 1U << KIND_PINNED | 1U << KIND_BLOCKED | 1U << KIND_BUSY;
  settings.probes = false;  // they are slow to detach, and the records tell of every pin
  DumpSink sink;
  Reporter reporter(sink, options.threshold, options.busy_threshold);
  {
    Collector collector(settings, {}, /*attach_per_process=*/true, reporter);
    collector.kernel().follow(process);
    collector.processes().require(pid);
    observe(collector, pid, options);
    collector.request_dump(pid);
    reporter.send();
  }
  reporter.finish();
  if (!sink.dump || has_exited(process))
    throw Error(fmt::format("process {} exited during the dump; check the pid with ps or pgrep", pid));
  return std::move(*sink.dump);
}

}  // namespace pintrace
