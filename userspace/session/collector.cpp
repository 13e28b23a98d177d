#include "session/collector.hpp"

#include <algorithm>
#include <thread>

#include "runtimes/green/green_runtime.hpp"
#include "runtimes/hotspot/hotspot_runtime.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kOngoingAfter = 1s;
constexpr Nanos kScanInterval = 200ms;
constexpr Nanos kEpoch = 2s;

// By their kinds.
std::vector<std::unique_ptr<Runtime>> make_runtimes(Kernel& kernel, bool attach_per_process) {
  std::vector<std::unique_ptr<Runtime>> runtimes(RUNTIME_COUNT);
  runtimes[RUNTIME_GREEN] = std::make_unique<green::GreenRuntime>(kernel, attach_per_process);
  runtimes[RUNTIME_HOTSPOT] = std::make_unique<hotspot::HotspotRuntime>(kernel);
  return runtimes;
}

bool is_event(const Capture& capture) {
  return !capture.has(CAPTURE_PREVIEW) && !capture.has(CAPTURE_SAMPLE);
}

std::uint64_t events_in(const Capture& capture) { return capture.has(CAPTURE_TWIN) ? 2 : 1; }

Capture monitor_event_of(Capture pin) {
  pin.header.kind = pin.header.operation == JVM_MONITOR_ENTER ? KIND_MONITOR_ENTER : KIND_MONITOR_WAIT;
  pin.header.flags &= static_cast<std::uint16_t>(~CAPTURE_TWIN);
  return pin;
}

}  // namespace

Collector::Collector(const KernelSettings& settings, Scope scope, bool attach_per_process, Reporter& reporter)
    : scope_(std::move(scope)),
      kernel_(settings),
      kernel_stacks_(kernel_),
      runtimes_(make_runtimes(kernel_, attach_per_process)),
      processes_(scope_, runtimes_),
      carriers_(kernel_, processes_),
      reporter_(reporter),
      next_epoch_(monotonic_now() + kEpoch) {}

std::vector<int> Collector::fds() const {
  std::vector<int> fds = kernel_.fds();
  std::ranges::copy(watcher_.fds(), std::back_inserter(fds));
  return fds;
}

void Collector::release_when_attached(std::vector<Fd> held) {
  if (!held.empty()) timeline_.add(monotonic_now(), std::move(held));
}

void Collector::add_to_timeline(Capture capture) {
  if (capture.holds_carrier() && is_event(capture))
    carriers_.note_finished(capture.header, reporter_.batch());
  const Nanos end = capture.end();
  timeline_.add(end, std::move(capture));
}

Nanos Collector::drain() {
  carriers_.read_board(reporter_.batch());
  const Nanos horizon = kernel_.drain([&](Capture capture) { add_to_timeline(std::move(capture)); });
  watcher_.drain([&](ProcessChange change) {
    const Nanos time = change.time;
    timeline_.add(time, std::move(change));
  });
  return horizon;
}

void Collector::advance_to(Nanos horizon) {
  bool changes_lost = false;
  timeline_.release(horizon, [&](Item item) {
    if (auto* capture = std::get_if<Capture>(&item)) {
      report(std::move(*capture));
    } else if (const auto* change = std::get_if<ProcessChange>(&item)) {
      changes_lost |= change->kind == ProcessChange::Kind::changes_lost;
      if (change->kind == ProcessChange::Kind::executed) leave_old_program(*change);
      processes_.apply(*change);
    } else if (const auto* check = std::get_if<ProcessCheck>(&item)) {
      if (!check->maps)
        report_open_waits([&](Pid pid) { return pid == check->pid; }, check->time, /*alive=*/false);
      processes_.apply(*check);
    }
  });
  released_ = horizon;
  if (changes_lost) reload_processes();
  reporter_.send();
}

void Collector::leave_old_program(const ProcessChange& exec) {
  const Process* known = processes_.find(exec.pid);
  if (known == nullptr || !known->counted) return;
  report_open_waits([&](Pid pid) { return pid == exec.pid; }, exec.time, /*alive=*/false);
  // If another thread called exec, it has replaced the leader, to which our mark and our probes were tied.
  if (scope_.kind != Scope::listed || !known->leader_exited) return;
  kernel_.follow(try_open_process(exec.pid));
  for (const auto& runtime : runtimes_) runtime->forget(exec.pid);
}

void Collector::reload_processes() {
  for (const Pid pid : list_processes()) {
    if (scope_.kind == Scope::everything || kernel_.is_followed(try_open_process(pid))) processes_.load(pid);
  }
}

void Collector::report(Capture capture) {
  Context context = processes_.context_of(capture.header);
  const Capture* announced = is_event(capture) ? ledger_.find_open(capture.header) : nullptr;
  // An event that has been announced is always given its end.
  if (announced == nullptr && (!context.decoder || reporter_.is_full())) {
    own_counts_.lost += is_event(capture) ? events_in(capture) : 0;
    return;
  }
  if (announced != nullptr && capture.has(CAPTURE_NO_COPY)) capture.take_memory_of(*announced);
  const bool is_last = !capture.has(CAPTURE_ONGOING) || capture.has(CAPTURE_LAST);
  std::optional<Capture> twin;
  if (is_event(capture) && is_last && capture.has(CAPTURE_TWIN)) twin = monitor_event_of(capture);
  const std::uint64_t id = is_event(capture) ? ledger_.id_for(capture) : 0;
  auto kernel_stack = kernel_stacks_.of(capture);
  if (context.decoder) reporter_.add({id, std::move(capture), std::move(context), std::move(kernel_stack)});
  if (twin) report(std::move(*twin));
}

void Collector::collect(const Summary& so_far) {
  const Nanos now = monotonic_now();
  const bool scan_due = now >= next_scan_;
  if (scan_due) {
    next_scan_ = now + kScanInterval;
    const bool epoch_over = now >= next_epoch_;
    for (ProcessCheck& check : processes_.make_checks(epoch_over))
      timeline_.add(monotonic_now(), std::move(check));
    if (epoch_over) {
      next_epoch_ = now + kEpoch;
      reporter_.batch().ends_epoch = true;
      for (const auto& runtime : runtimes_) runtime->release_unused();
    }
  }
  advance_to(drain());
  processes_.retry_starting();
  if (!scan_due || !kernel_.settings().probes) return;
  report_long_events();
  Status status{so_far, {}};
  for (const Pid pid : carriers_.survey(reporter_.batch(), status)) request_dump(pid);
  count(status.so_far);
  reporter_.batch().status = std::move(status);
  reporter_.send();
}

CarrierWatch::Tally Collector::tally(Pid pid) {
  processes_.look_again(pid);
  carriers_.read_board(reporter_.batch());
  Status status;
  carriers_.survey(reporter_.batch(), status);
  return carriers_.tally(pid);
}

// A busy thread's own samples have told all that there is to copy.
bool Collector::copy_open_event(Capture& capture) {
  const auto decoder = processes_.context_of(capture.header).decoder;
  return decoder && (capture.header.kind == KIND_BUSY ||
                     decoder->copy_open_event(capture, LiveMemory(capture.header.pid)));
}

bool Collector::is_short(const Capture& capture) const {
  return capture.duration() < kernel_.settings().threshold_of(capture.header.kind);
}

void Collector::report_long_events() {
  std::vector<Capture> open = kernel_.open_events();
  for (Capture& end : ledger_.reconcile(open, kernel_.board(), released_)) report(std::move(end));
  for (Capture& capture : open) {
    const bool due = capture.duration() >= kOngoingAfter;
    if (!capture.holds_carrier() || is_short(capture) || ledger_.find_open(capture.header) != nullptr)
      continue;
    // Should the process be killed in this wait, its names may be gone.
    const bool preview =
        capture.header.kind != KIND_BUSY && runtimes_.at(capture.header.runtime)->needs_previews();
    if (!(due || preview) || !copy_open_event(capture)) continue;
    if (due) {
      ledger_.note_open(capture);
    } else {
      capture.header.flags |= CAPTURE_PREVIEW;
    }
    report(std::move(capture));
  }
}

// An event that ends while it is copied has its probe about to fire, or its carrier about to run.
std::vector<Capture> Collector::copy_open_events(std::optional<Pid> only) {
  // A dump must be quick. At the end of a trace, an event that cannot be copied is lost.
  const int most_tries = only ? 50 : 500;
  std::vector<Capture> copies;
  bool all_copied = false;
  for (int tries = 0; !all_copied && tries < most_tries; ++tries) {
    if (tries > 0) std::this_thread::sleep_for(1ms);
    if (only && !kernel_.settings().probes) processes_.look_again(*only);
    all_copied = true;
    copies.clear();
    for (Capture& capture : kernel_.open_events()) {
      if (is_short(capture) || (only && (capture.header.pid != *only || !capture.holds_carrier()))) continue;
      const bool copied = copy_open_event(capture);
      if (copied) copies.push_back(std::move(capture));
      all_copied &= copied;
    }
  }
  return copies;
}

void Collector::request_dump(Pid pid) {
  auto [runtime, context] = processes_.main_context_of(pid);
  if (!context.decoder || reporter_.is_full()) return;
  DumpRequest request{pid, runtime, std::move(context), {}};
  for (Capture& capture : copy_open_events(pid)) {
    // The trace announces each of them too, so that its id means the same everywhere.
    if (ledger_.find_open(capture.header) == nullptr) {
      ledger_.note_open(capture);
      report(capture);
    }
    Report pin{
        ledger_.id_for(capture), {}, processes_.context_of(capture.header), kernel_stacks_.of(capture)};
    pin.capture = std::move(capture);
    request.pins.push_back(std::move(pin));
  }
  reporter_.batch().dumps.push_back(std::move(request));
}

bool Collector::count_if_short(const Capture& capture) {
  if (!is_short(capture)) return false;
  own_counts_.below_threshold += events_in(capture);
  own_counts_.below_threshold_bound = kernel_.settings().threshold;
  return true;
}

void Collector::report_open_waits(const std::function<bool(Pid)>& of, Nanos until, bool alive) {
  if (!kernel_.settings().wants_monitor_events()) return;
  for (const auto& runtime : runtimes_) {
    for (Capture& capture : runtime->take_open_waits(of, until)) {
      if (count_if_short(capture)) continue;
      if (alive) copy_open_event(capture);
      report(std::move(capture));
    }
  }
}

// Each open event is copied before it is taken from the kernel, so one that ends meanwhile is not lost.
void Collector::report_last_events() {
  for (const Capture& capture : copy_open_events(std::nullopt)) ledger_.note_open(capture);
  carriers_.read_board(reporter_.batch());
  for (Capture& capture : kernel_.close_open_events()) {
    if (count_if_short(capture)) continue;
    if (const Capture* known = ledger_.find_open(capture.header)) {
      const capture_header latest = std::exchange(capture, *known).header;
      capture.update_times(latest);
    } else if (!copy_open_event(capture)) {
      own_counts_.lost += events_in(capture);
      continue;
    }
    capture.header.flags |= CAPTURE_LAST;
    add_to_timeline(std::move(capture));
  }
}

void Collector::count(Summary& summary) const {
  const KernelCounts counts = kernel_.counts();
  summary.events = ledger_.events();
  summary.below_threshold = counts.below_threshold + own_counts_.below_threshold;
  summary.below_threshold_bound = std::max(counts.below_threshold_bound, own_counts_.below_threshold_bound);
  summary.lost = own_counts_.lost + counts.lost - std::min(counts.lost, ledger_.lost_ends());
  summary.classes_unloaded = counts.classes_unloaded;
  summary.processes = processes_.traced();
  summary.skipped = processes_.skipped();
  summary.missed = processes_.missed();
  summary.saturated = carriers_.saturated();
}

void Collector::finish(Summary& summary) {
  kernel_.stop_new_events();
  advance_to(drain());
  processes_.retry_starting();
  report_last_events();
  report_open_waits([](Pid) { return true; }, monotonic_now(), /*alive=*/true);

  Links probes;
  for (const auto& runtime : runtimes_) probes.take_over(runtime->take_links());
  processes_.stop_attaching();
  probes.detach();
  kernel_.detach();
  drain();
  advance_to(Nanos::max());
  for (Capture& end : ledger_.abandon_all()) report(std::move(end));
  count(summary);
}

}  // namespace pintrace
