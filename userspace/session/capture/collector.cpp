#include "session/capture/collector.hpp"

#include "system/process/descriptor_budget.hpp"
#include "system/process/workers.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kScanInterval = 200ms;
constexpr Nanos kEpoch = 2s;

}  // namespace

Collector::Collector(CaptureSource& kernel, const Runtimes& runtimes, Scope scope, Reporter& reporter,
                     DumpThread& dump_thread, DumpSettings dumps)
    : kernel_(kernel),
      runtimes_(runtimes),
      reporter_(reporter),
      dump_thread_(dump_thread),
      processes_(std::move(scope), runtimes, kernel, dumps.monitoring >= Monitoring::every_verdict),
      carriers_(kernel, processes_),
      events_(kernel, processes_),
      dumps_(std::move(dumps)),
      checks_(dumps_.monitoring),
      next_epoch_(monotonic_now() + kEpoch) {
  batch_.room = reporter.room();
}

Collector::~Collector() {
  for (const auto& runtime : runtimes_) runtime->detach();
}

void Collector::release_when_attached(std::vector<Fd> gates) {
  if (!gates.empty()) timeline_.add(monotonic_now(), std::move(gates));
}

void Collector::add_to_timeline(Capture capture) {
  if (capture.holds_carrier() && capture.is_event()) carriers_.note_finished(capture.header, batch_);
  const Nanos end = capture.end();
  timeline_.add(end, std::move(capture));
}

// Returns the horizon.
Nanos Collector::take_news() {
  carriers_.read_board(batch_);
  News news = kernel_.drain();
  expects_more_ = std::ranges::any_of(news.captures, [](const Capture& capture) {
    return names_need_live_process(capture.header.runtime) && !capture.is_sample();
  });
  for (Capture& capture : news.captures) add_to_timeline(std::move(capture));
  for (ProcessChange& change : news.changes) {
    const Nanos time = change.time;
    timeline_.add(time, std::move(change));
  }
  return news.horizon;
}

void Collector::apply(const ProcessChange& change) {
  if (change.kind == ProcessChange::Kind::executed && processes_.is_traced(change.pid))
    events_.end_waits([&](Pid pid) { return pid == change.pid; }, change.time, /*alive=*/false, batch_);
  processes_.apply(change);
}

void Collector::advance_to(Nanos horizon) {
  bool changes_lost = false;
  batch_.room = reporter_.room();
  timeline_.release(horizon, [&](Item item) {
    if (auto* capture = std::get_if<Capture>(&item)) {
      events_.add(std::move(*capture), batch_);
    } else if (const auto* change = std::get_if<ProcessChange>(&item)) {
      changes_lost |= change->kind == ProcessChange::Kind::changes_lost;
      apply(*change);
    } else if (const auto* check = std::get_if<ProcessCheck>(&item)) {
      if (!check->maps)
        events_.end_waits([&](Pid pid) { return pid == check->pid; }, check->time, /*alive=*/false, batch_);
      processes_.apply(*check);
    }
  });
  released_ = horizon;
  if (changes_lost) processes_.reload();
  reporter_.send(batch_);
}

void Collector::check_processes(Nanos now) {
  const bool epoch_over = now >= next_epoch_;
  for (ProcessCheck& check : processes_.make_checks(epoch_over))
    timeline_.add(monotonic_now(), std::move(check));
  if (!epoch_over) return;
  next_epoch_ = now + kEpoch;
  batch_.ends_epoch = true;
  for (const auto& runtime : runtimes_) runtime->release_unused();
}

void Collector::collect(const Summary& so_far) {
  const Nanos now = monotonic_now();
  const bool scan_due = now >= next_scan_;
  if (scan_due) {
    next_scan_ = now + kScanInterval;
    check_processes(now);
  }
  advance_to(take_news());
  processes_.retry();
  if (scan_due && kernel_.settings().probes) survey_if_possible(so_far);
}

// No descriptor at all is left if the limit has been lowered under us, or if the machine has run out. Events
// go on meanwhile, and the status shows its age.
void Collector::survey_if_possible(const Summary& so_far) {
  const bool had_descriptors = std::exchange(has_descriptors_, has_free_descriptor());
  if (had_descriptors && !has_descriptors_)
    notice(std::string("no process is being checked: ") + OutOfDescriptors().what());
  try {
    if (has_descriptors_) survey(so_far);
  } catch (const Error&) {
    if (has_free_descriptor()) throw;
  }
}

void Collector::survey(const Summary& so_far) {
  events_.add_long(released_, batch_);
  Status status{so_far, {}};
  for (const Pid pid : carriers_.survey(batch_, status)) wanted_dumps_[pid].follows_stall = true;
  if (dumps_.monitoring != Monitoring::none) {
    for (const Recovery& recovery : checks_.update(status.processes)) reporter_.add_recovery(recovery);
    follow_wishes();
    begin_rounds(checks_.due(), /*is_last=*/false);
    std::ranges::move(processes_.list_untraceable(), std::back_inserter(status.processes));
  }
  begin_dumps();
  count(status.so_far);
  reporter_.set_status(std::move(status));
}

CarrierWatch::Tally Collector::tally(Pid pid) {
  processes_.read_pins_again(pid);
  carriers_.read_board(batch_);
  Status status;
  carriers_.survey(batch_, status);
  return carriers_.tally(pid);
}

void Collector::request_dump(Pid pid, std::vector<std::string> not_checked) {
  wanted_dumps_[pid] = {std::move(not_checked)};
  begin_dumps();
}

void Collector::show(Pid pid) {
  wanted_dumps_.try_emplace(pid, WantedDump()).first->second.is_awaited = true;
  begin_dumps();
}

bool Collector::has_unwritten_dumps() {
  std::erase_if(unwritten_dumps_, [](const auto& entry) { return entry.second.expired(); });
  return !unwritten_dumps_.empty();
}

std::optional<DumpRequest> Collector::prepare_dump(Pid pid) {
  std::optional<DumpRequest> request = processes_.begin_dump(pid);
  if (!request) return request;
  request->start.began = monotonic_now();
  request->start.occupancy_before = carriers_.occupancy(pid);
  request->start.is_brief = !kernel_.settings().probes;
  if (request->start.is_brief) request->start.workers = find_workers(pid);
  request->is_stalled = carriers_.is_stalled(pid);
  request->kernel =
      std::make_unique<KernelSources>(request->start, kernel_.tables_of(pid), carriers_.clock_of(pid));
  request->own = OwnCode(dumps_.own);
  request->allowed = dumps_.patience.allowed;
  request->start.stuck_after = dumps_.patience.stuck_after.value_or(kUsualStuckAfter);
  request->may_go_on = dumps_.may_go_on;
  request->names_all_waiters = dumps_.names_all_waiters;
  return request;
}

void Collector::begin_rounds(const std::vector<Pid>& pids, bool is_last) {
  for (const Pid pid : pids) {
    const auto unwritten = unwritten_dumps_.find(pid);
    const bool has_dump =
        wanted_dumps_.contains(pid) || (unwritten != unwritten_dumps_.end() && !unwritten->second.expired());
    auto request = has_dump ? std::nullopt : prepare_dump(pid);
    if (!request) continue;
    Round round{nullptr, *std::move(request), is_last};
    checks_.begin(round);
    dump_thread_.add(std::move(round));
  }
}

void Collector::follow_wishes() {
  for (const auto& [pid, wish] : checks_.take_wishes()) {
    if (wish == VerdictTracker::Wish::dump || !carriers_.is_stalled(pid))
      wanted_dumps_.try_emplace(pid, WantedDump());
  }
}

// A process has one dump on its way at most, so a reader that has stopped does not make them pile up.
void Collector::begin_dumps() {
  const bool has_unwritten = has_unwritten_dumps();
  std::vector<std::shared_ptr<DumpJob>> begun;
  for (auto& [pid, wanted] : std::exchange(wanted_dumps_, {})) {
    if (has_unwritten && unwritten_dumps_.contains(pid)) {
      wanted_dumps_.emplace(pid, std::move(wanted));
    } else if (auto request = prepare_dump(pid)) {
      std::ranges::move(wanted.not_checked, std::back_inserter(request->start.gaps));
      request->start.follows_stall = wanted.follows_stall;
      const auto job = std::make_shared<DumpJob>(DumpJob{*std::move(request)});
      if (dumps_.monitoring != Monitoring::none) job->tracker = checks_.tracker_of(pid);
      job->is_awaited = wanted.is_awaited;
      events_.add_pins(*job, batch_);
      unwritten_dumps_.emplace(pid, job);
      begun.push_back(job);
    }
  }
  batch_.dumps_begun = begun;
  reporter_.send(batch_);
  for (auto& job : begun) dump_thread_.add(std::move(job));
}

void Collector::count(Summary& summary) const {
  events_.count(summary);
  processes_.count(summary);
  summary.saturated = carriers_.saturated();
  summary.carriers = carriers_.most_carriers();
  // A short program can end between two surveys. The board has had its carriers, and no other threads
  // unless monitor events are wanted.
  if (summary.carriers == 0 && !kernel_.settings().wants_monitor_events())
    summary.carriers = kernel_.board().size();
  if (summary.carriers == 0 && kernel_.counts().saw_scheduler) summary.carriers = 1;
}

void Collector::finish(Summary& summary) {
  kernel_.stop_new_events();
  advance_to(take_news());
  processes_.retry();
  follow_wishes();
  begin_rounds(checks_.due_at_end(), /*is_last=*/true);
  checks_.await_rounds();
  follow_wishes();
  unwritten_dumps_.clear();
  begin_dumps();
  events_.copy_all();
  carriers_.read_board(batch_);
  Status last;
  carriers_.survey(batch_, last);
  for (Capture& capture : events_.close_all()) add_to_timeline(std::move(capture));
  events_.end_waits([](Pid) { return true; }, monotonic_now(), /*alive=*/true, batch_);

  processes_.stop_attaching();
  for (const auto& runtime : runtimes_) runtime->detach();
  kernel_.detach();
  take_news();
  advance_to(Nanos::max());
  events_.abandon_all(batch_);
  reporter_.send(batch_);
  count(summary);
}

}  // namespace pintrace
