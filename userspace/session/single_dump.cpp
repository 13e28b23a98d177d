// A dump is a short trace without probes.
#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "model/no_sink.hpp"
#include "session/capture/collector.hpp"
#include "session/setup.hpp"
#include "system/kernel/bpf_kernel.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

struct DumpSink final : NoSink {
  void diagnose(const Dump& taken) override { dump = taken; }

  std::optional<Dump> dump;
};

// Returns once the carriers that are not held have had the time to pass a threshold. Returns false if they
// could not be read.
bool observe(Collector& collector, Pid pid, const TraceOptions& options) {
  constexpr Nanos kPatience = 2s;
  CarrierWatch::Tally first = collector.tally(pid);
  for (const Nanos limit = monotonic_now() + kPatience; !first.is_known; first = collector.tally(pid)) {
    if (monotonic_now() >= limit || is_ending(pid)) return false;
    std::this_thread::sleep_for(1ms);
    collector.collect({});
  }
  const Nanos start = monotonic_now();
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
  return true;
}

std::optional<Dump> trace_for_dump(const TraceOptions& options, const Runtimes& runtimes, const Fd& process,
                                   const MayGoOn& may_go_on) {
  const Pid pid = options.target.pids.front();
  KernelSettings settings = kernel_settings(options, runtimes, {});
  settings.kinds = 1U << KIND_PINNED | 1U << KIND_BLOCKED | 1U << KIND_BUSY | 1U << KIND_LONG_TURN;
  settings.probes = false;  // they are slow to detach, and the records tell of every pin
  DumpSink sink;
  Reporter reporter(sink, options.busy_threshold, OwnCode(options.own));
  DumpThread dump_thread(reporter);
  BpfKernel kernel(settings);
  Collector collector(
      kernel, runtimes, {}, reporter, dump_thread,
      {options.own, Monitoring::none, options.names_all_waiters, options.patience, may_go_on});
  kernel.follow(process);
  collector.processes().require(pid);
  std::vector<std::string> not_checked;
  if (!is_stopped(pid) && read_frozen(pid) != true && !observe(collector, pid, options))
    not_checked.emplace_back(
        "what holds the carriers, since they could not be read, or a collection was in the way");
  if (kernel.counts().lost > 0) not_checked.emplace_back("events that the kernel had no room for");
  collector.request_dump(pid, std::move(not_checked));
  // The carriers' time is measured for as long as the threads are watched.
  while (collector.has_unwritten_dumps() && !reporter.has_failed()) {
    std::this_thread::sleep_for(4ms);
    collector.collect({});
    collector.tally(pid);
  }
  dump_thread.finish();
  reporter.finish();
  return std::move(sink.dump);
}

}  // namespace

Dump take_dump(const TraceOptions& options, const Runtimes& runtimes, const MayGoOn& may_go_on) {
  const Pid pid = options.target.pids.front();
  take_over_process();
  const Fd process = open_process(pid);
  const auto has_ended = [&] { return is_ending(pid) || has_exited(process); };
  const auto is_worth_watching = [&](Nanos watched, Nanos most) {
    return !has_ended() && may_go_on(watched, most);
  };
  try {
    if (auto dump = trace_for_dump(options, runtimes, process, is_worth_watching); dump && !has_ended())
      return std::move(*dump);
  } catch (const Error&) {
    if (!has_ended()) throw;
  }
  throw Error(fmt::format("process {} exited during the dump; check the pid with ps or pgrep", pid));
}

}  // namespace pintrace
