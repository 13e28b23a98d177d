#include "session/collector.hpp"

#include <algorithm>
#include <thread>

#include "green/green_runtime.hpp"
#include "hotspot/hotspot_runtime.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kOngoingAfter = 1s;
constexpr Nanos kScanInterval = 200ms;
constexpr Nanos kEpoch = 2s;

std::vector<std::unique_ptr<Runtime>> make_runtimes(Kernel& kernel, bool attach_per_process) {
  std::vector<std::unique_ptr<Runtime>> runtimes;
  runtimes.push_back(std::make_unique<green::GreenRuntime>(kernel, attach_per_process));
  runtimes.push_back(std::make_unique<hotspot::HotspotRuntime>(kernel));
  return runtimes;
}

Nanos age_of(const capture_header& header) { return Nanos(header.end_ns - header.start_ns); }

}  // namespace

Collector::Collector(const KernelSettings& settings, Scope scope, bool attach_per_process, Reporter& reporter)
    : settings_(settings),
      scope_(scope),
      kernel_(settings),
      runtimes_(make_runtimes(kernel_, attach_per_process)),
      processes_(scope, runtimes_),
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

Nanos Collector::drain() {
  const Nanos horizon = kernel_.drain([&](Capture capture) {
    const Nanos end = capture.end();
    timeline_.add(end, std::move(capture));
  });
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
      processes_.apply(*change);
    } else if (const auto* check = std::get_if<ProcessCheck>(&item)) {
      if (!check->maps) report_open_waits([&](Pid pid) { return pid == check->pid; }, /*alive=*/false);
      processes_.apply(*check);
    }
  });
  if (changes_lost) reload_processes();
  kernel_.adopt_offered();
  reporter_.send();
}

void Collector::reload_processes() {
  for (const Pid pid : list_processes()) {
    if (scope_ == Scope::everything || kernel_.is_followed(try_open_process(pid))) processes_.load(pid);
  }
}

void Collector::report(Capture capture) {
  auto [space, decoder] = processes_.context_of(capture.header);
  if (capture.has(CAPTURE_PREVIEW)) {
    if (decoder && !reporter_.is_full())
      reporter_.add({0, std::move(capture), std::move(space), std::move(decoder)});
    return;
  }
  // An event that has been announced is always given its end.
  if (ledger_.find_open(capture.header) == nullptr && (!decoder || reporter_.is_full())) {
    ++own_counts_.lost;
    return;
  }
  const std::uint64_t id = ledger_.id_for(capture);
  if (decoder) reporter_.add({id, std::move(capture), std::move(space), std::move(decoder)});
}

void Collector::collect() {
  const Nanos now = monotonic_now();
  const bool scan_due = now >= next_scan_;
  if (scan_due) {
    next_scan_ = now + kScanInterval;
    const bool epoch_over = now >= next_epoch_;
    for (ProcessCheck& check : processes_.make_checks(epoch_over))
      timeline_.add(monotonic_now(), std::move(check));
    if (epoch_over) {
      next_epoch_ = now + kEpoch;
      reporter_.end_epoch();
    }
  }
  advance_to(drain());
  processes_.retry_starting();
  if (scan_due) report_long_pins();
}

bool Collector::copy_open_event(Capture& capture) {
  const auto decoder = processes_.context_of(capture.header).second;
  return decoder && decoder->copy_open_event(capture, LiveMemory(capture.header.pid));
}

void Collector::report_long_pins() {
  const std::vector<capture_header> open = kernel_.open_pins();
  for (Capture& end : ledger_.reconcile(open)) report(std::move(end));
  for (const capture_header& header : open) {
    const bool due = age_of(header) >= kOngoingAfter;
    if (age_of(header) < settings_.threshold || ledger_.find_open(header) != nullptr) continue;
    // Should a JVM be killed in this wait, its names will be gone.
    if (!due && header.runtime != RUNTIME_HOTSPOT) continue;
    Capture capture{header, {}};
    if (!copy_open_event(capture)) continue;
    if (due) {
      ledger_.note_open(capture);
    } else {
      capture.header.flags |= CAPTURE_PREVIEW;
    }
    report(std::move(capture));
  }
  reporter_.send();
}

bool Collector::count_if_short(Nanos duration) {
  if (duration >= settings_.threshold) return false;
  ++own_counts_.below_threshold;
  own_counts_.below_threshold_bound = settings_.threshold;
  return true;
}

void Collector::report_open_waits(const std::function<bool(Pid)>& of, bool alive) {
  if (!settings_.monitor_enters && !settings_.monitor_waits) return;
  for (const auto& [key, wait] : kernel_.take_open_waits(of)) {
    Capture capture = green::capture_of_open_wait(key, wait, monotonic_now());
    if (count_if_short(age_of(capture.header))) continue;
    if (alive) copy_open_event(capture);
    report(std::move(capture));
  }
}

// Each open pin is copied before it is taken from the kernel, so one that ends meanwhile is not lost.
void Collector::report_last_pins() {
  constexpr int kMostTries = 50;
  bool all_copied = false;
  for (int tries = 0; !all_copied && tries < kMostTries; ++tries) {
    if (tries > 0) std::this_thread::sleep_for(1ms);  // a pin has ended, and its probe is about to fire
    all_copied = true;
    for (const capture_header& header : kernel_.open_pins()) {
      if (age_of(header) < settings_.threshold) continue;
      Capture capture{header, {}};
      if (copy_open_event(capture)) {
        ledger_.note_open(capture);
      } else {
        all_copied = false;
      }
    }
  }
  for (const capture_header& header : kernel_.close_open_pins()) {
    if (count_if_short(age_of(header))) continue;
    const Capture* known = ledger_.find_open(header);
    Capture capture = known != nullptr ? *known : Capture{header, {}};
    if (known == nullptr && !copy_open_event(capture)) {
      ++own_counts_.lost;
      continue;
    }
    capture.update_times(header);
    capture.header.flags |= CAPTURE_LAST;
    timeline_.add(Nanos(header.end_ns), std::move(capture));
  }
}

void Collector::finish(Summary& summary) {
  kernel_.stop_new_events();
  advance_to(drain());
  report_last_pins();
  report_open_waits([](Pid) { return true; }, /*alive=*/true);
  Links probes;
  for (const auto& runtime : runtimes_) probes.take_over(runtime->take_links());
  processes_.stop_attaching();
  probes.detach();
  kernel_.detach();
  drain();
  advance_to(Nanos::max());
  for (Capture& end : ledger_.abandon_all()) report(std::move(end));

  const KernelCounts counts = kernel_.counts();
  summary.events = ledger_.events();
  summary.below_threshold = counts.below_threshold + own_counts_.below_threshold;
  summary.below_threshold_bound = std::max(counts.below_threshold_bound, own_counts_.below_threshold_bound);
  summary.lost = own_counts_.lost + counts.lost - std::min(counts.lost, ledger_.lost_ends());
  summary.classes_unloaded = counts.classes_unloaded;
  summary.processes = processes_.traced();
  std::erase_if(summary.watched, [&](EventType type) { return !processes_.can_report(type); });
  summary.skipped = processes_.skipped();
}

}  // namespace pintrace
