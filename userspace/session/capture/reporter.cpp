#include "session/capture/reporter.hpp"

#include <malloc.h>

#include "diagnosis/load/occupancy.hpp"
#include "session/capture/event_maker.hpp"
#include "wording/dump_maker.hpp"

namespace pintrace {

Reporter::Reporter(EventSink& sink, Nanos busy_threshold, OwnCode own, std::size_t most_bytes)
    : sink_(sink),
      own_(std::move(own)),
      busy_threshold_(busy_threshold),
      most_bytes_(most_bytes),
      thread_([this] { run(); }) {}

Reporter::~Reporter() { queue_.close(); }

std::size_t Reporter::room() const { return most_bytes_ - std::min(queue_.bytes(), most_bytes_); }

void Reporter::send(Batch& batch) {
  // Events that were announced must get their ends, and stalls their dumps. All else can be done without.
  if (batch.is_full()) {
    batch.finished.clear();
    batch.open.clear();
    batch.loads.clear();
    batch.ends_epoch = false;
  }
  const std::size_t bytes = sizeof batch + batch.report_bytes +
                            (batch.finished.size() + batch.open.size()) * sizeof(CarrierHold) +
                            batch.loads.size() * sizeof(LoadSample);
  if (!batch.reports.empty() || !batch.dumps_begun.empty() || batch.ends_epoch) {
    std::vector<CarrierHold> open = batch.open;
    queue_.push(std::exchange(batch, {}), bytes);
    batch.open = std::move(open);
  }
  batch.room = room();
}

void Reporter::set_status(Status status) {
  const std::lock_guard lock(status_mutex_);
  status_ = std::move(status);
  if (!has_status_.exchange(true)) queue_.push(NewStatus(), sizeof(Work));
}

void Reporter::add_watched(std::shared_ptr<DumpJob> job) { queue_.push(std::move(job), sizeof(Work)); }

void Reporter::finish() {
  queue_.close();
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
  sink_.release(/*all=*/true);
  for (const std::string& warning : own_.warnings()) notice("warning: " + warning);
}

void Reporter::write_status() {
  if (!has_status_) return;
  std::unique_lock lock(status_mutex_);
  const Status status = std::exchange(status_, std::nullopt).value();
  has_status_ = false;
  lock.unlock();
  sink_.update(status);
  sink_.flush();
}

void Reporter::write(const Batch& batch, EventMaker& maker) {
  maker.begin(batch);
  for (const Report& report : batch.reports) {
    if (const auto event = maker.make(report)) sink_.write(*event);
    write_status();
  }
  for (const auto& job : batch.dumps_begun) {
    for (const Report& pin : std::exchange(job->pin_reports, {}))
      job->pins.push_back(maker.make(pin).value());
    job->recent = sink_.recent().of_process(job->pid, job->began - 2 * OccupancyMeter::kSpan);
  }
  if (batch.ends_epoch) {
    maker.end_epoch();
    malloc_trim(0);  // or one burst would set our size for good
  }
  sink_.flush();
}

void Reporter::write(DumpJob& job) {
  if (!job.watch) return;
  Watch watch = *std::exchange(job.watch, std::nullopt);
  ProcessEvidence& process = watch.evidence->processes.front();
  process.open_holds = std::move(job.pins);
  process.recent_events = std::move(job.recent);
  Dump dump = make_dump(watch.evidence, *watch.study);
  watch.study.reset();
  dump.diagnosis.is_repeat = job.is_repeat;
  // The dump thread has applied a copy, but this one knows which patterns have matched.
  for (Group& group : dump.groups) own_.apply(group.stack);
  sink_.diagnose(dump);
  sink_.flush();
}

void Reporter::run() try {
  EventMaker maker(busy_threshold_, own_);
  while (const auto work = queue_.pop()) {
    if (const auto* batch = std::get_if<Batch>(&*work)) write(*batch, maker);
    if (const auto* job = std::get_if<std::shared_ptr<DumpJob>>(&*work)) write(**job);
    if (const auto* recovery = std::get_if<Recovery>(&*work)) sink_.recover(*recovery);
    write_status();
  }
} catch (...) {
  failure_ = std::current_exception();
  failed_ = true;
}

}  // namespace pintrace
