#include "session/session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/caller.hpp"
#include "base/text.hpp"
#include "session/capture/collector.hpp"
#include "session/event_loop.hpp"
#include "session/setup.hpp"
#include "system/kernel/bpf_kernel.hpp"
#include "system/process/launch_gate.hpp"
#include "system/process/proc.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kStartingInterval = 1ms;
constexpr Nanos kCalmInterval = 200ms;

Scope scope_of(const Target& target) {
  if (!target.cgroup.empty()) return {Scope::everything, ControlGroup(target.cgroup)};
  return {target.all ? Scope::everything : target.command.empty() ? Scope::listed : Scope::descendants, {}};
}

std::vector<Fd> open_processes(const std::vector<Pid>& pids) {
  std::vector<Fd> processes;
  std::ranges::transform(pids, std::back_inserter(processes), open_process);
  return processes;
}

class Session {
 public:
  Session(const TraceOptions& options, const Runtimes& runtimes, EventSink& sink)
      : options_(options),
        inheritance_(take_over_process()),
        awaited_(open_processes(options.target.pids)),
        scope_(scope_of(options.target)),
        reporter_(sink, options.busy_threshold, OwnCode(options.own)),
        kernel_(kernel_settings(options, runtimes, scope_)),
        collector_(kernel_, runtimes, scope_, reporter_, dump_thread_,
                   {options.own, options.monitoring, true, options.patience}) {}

  TraceResult run(const std::function<void()>& on_attached) {
    TraceResult result;
    Summary& summary = result.summary;
    summary.target = attach();
    summary.threshold = options_.threshold;
    summary.busy_threshold = options_.busy_threshold;
    summary.watched = options_.events;
    const Nanos start = monotonic_now();
    if (command_) {
      // A JVM cannot be made to wait for us, so this thread has to get a CPU while it starts. The command is
      // already forked.
      setpriority(PRIO_PROCESS, 0, PRIO_MIN);
      command_->run();
    }
    on_attached();
    const bool is_roots_command = command_ && caller_is_root();
    if (options_.monitoring != Monitoring::on_screen || is_roots_command) {
      notice(fmt::format("tracing {}, threshold {}; {}{}", summary.target, format_setting(options_.threshold),
                         is_roots_command ? "the command runs as root; " : "",
                         options_.duration ? "for " + format_setting(*options_.duration) : "Ctrl-C ends it"));
    }

    const bool targets_exited = collect(summary, start);
    if (targets_exited && command_) result.command_status = command_->collect_status();
    summary.elapsed = monotonic_now() - start;
    collector_.finish(summary);
    loop_.restore_signals();  // with nothing attached, a second Ctrl-C may end a wait for a dump or a reader
    dump_thread_.finish();
    reporter_.finish();
    return result;
  }

 private:
  // Returns what is traced, in words.
  std::string attach() {
    const Target& target = options_.target;
    if (target.all) {
      for (const Pid pid : list_processes()) collector_.processes().load(pid);
      return scope_.cgroup ? "every process in " + scope_.cgroup->path() : "every process";
    }
    if (!target.command.empty()) {
      const LaunchGate& gate = gate_.emplace();
      const Pid pid = command_
                          .emplace(Command::Options{target.command, gate.variable(),
                                                    options_.command_output_to_standard_error, inheritance_})
                          .pid();
      kernel_.follow(awaited_.emplace_back(open_process(pid)));
      collector_.processes().load(pid);
      return fmt::format("{} (pid {}) and its children", base_name(target.command.front()), pid);
    }
    for (const Fd& process : awaited_) kernel_.follow(process);
    for (const Pid pid : target.pids) collector_.processes().require(pid);
    if (target.pids.size() > 1) return fmt::format("pids {}", fmt::join(target.pids, ", "));
    return fmt::format("pid {} ({})", target.pids.front(), process_name(target.pids.front()));
  }

  // Often enough that the schedulers' load is sampled during each event that is shown. Those who watch a host
  // for ever can do without that for the first event after a calm.
  Nanos interval() {
    if (collector_.processes().has_fresh_start()) return kStartingInterval;
    if (collector_.expects_more()) return Nanos(SECOND_LOOK_NS);
    if (options_.monitoring >= Monitoring::every_verdict && collector_.is_calm()) return kCalmInterval;
    return std::clamp<Nanos>(options_.threshold * 3 / 4, 10ms, 50ms);
  }

  // Returns false if it is told to stop.
  bool obey_remote() {
    const Remote::Requests requests =
        options_.remote != nullptr ? options_.remote->take() : Remote::Requests();
    for (const Pid pid : requests.dumps) collector_.show(pid);
    return !requests.stop;
  }

  // Returns whether it ended because the targets have exited.
  bool collect(Summary& summary, Nanos start) {
    const Nanos end = options_.duration ? start + *options_.duration : Nanos::max();
    for (const int fd : kernel_.fds()) loop_.watch(fd);
    for (const Fd& process : awaited_) loop_.watch(process.get());
    if (gate_) loop_.watch(gate_->fd());
    if (options_.remote != nullptr) loop_.watch(options_.remote->fd());
    loop_.stop_when_closed(options_.output_fd);
    for (;;) {
      if (gate_) collector_.release_when_attached(gate_->arrivals());
      summary.elapsed = monotonic_now() - start;
      collector_.collect(summary);
      const Nanos left = end - monotonic_now();
      if (left <= 0ns || reporter_.has_failed() || !loop_.wait(std::min(left, interval())) || !obey_remote())
        return false;
      std::erase_if(awaited_, has_exited);
      if (!options_.target.all && awaited_.empty()) return true;
    }
  }

  const TraceOptions& options_;
  Inheritance inheritance_;
  std::vector<Fd> awaited_;
  Scope scope_;
  EventLoop loop_;  // before any thread starts, since it blocks signals
  Reporter reporter_;
  DumpThread dump_thread_{reporter_};
  BpfKernel kernel_;
  Collector collector_;
  std::optional<LaunchGate> gate_;
  std::optional<Command> command_;
};

}  // namespace

TraceResult trace(const TraceOptions& options, const Runtimes& runtimes, EventSink& sink,
                  const std::function<void()>& on_attached) {
  TraceResult result = Session(options, runtimes, sink).run(on_attached);
  sink.finish(result.summary);
  return result;
}

}  // namespace pintrace
