#include "session/reporter.hpp"

#include <malloc.h>

#include "session/inspection.hpp"

namespace pintrace {
namespace {

constexpr std::size_t kMostQueuedBytes = std::size_t{64} * 1024 * 1024;

}  // namespace

Reporter::Reporter(EventSink& sink, Nanos threshold, Nanos busy_threshold)
    : sink_(sink), threshold_(threshold), busy_threshold_(busy_threshold), thread_([this] { run(); }) {}

Reporter::~Reporter() { queue_.close(); }

bool Reporter::is_full() const { return queued_bytes_ + batch_bytes_ > kMostQueuedBytes; }

void Reporter::add(Report report) {
  batch_bytes_ += sizeof report + report.capture.memory.size();
  batch_.reports.push_back(std::move(report));
}

void Reporter::send() {
  // Events that were announced must get their ends. All else can be done without.
  if (is_full()) batch_ = {{}, {}, {}, std::move(batch_.reports), {}, {}, false};
  if (!batch_.reports.empty() || !batch_.dumps.empty() || batch_.status || batch_.ends_epoch) {
    batch_bytes_ += sizeof batch_ + (batch_.finished.size() + batch_.open.size()) * sizeof(CarrierHold) +
                    batch_.loads.size() * sizeof(LoadSample) +
                    (batch_.status ? batch_.status->processes.size() * sizeof(ProcessStatus) : 0);
    std::vector<CarrierHold> open = batch_.open;
    queue_.push(std::exchange(batch_, {}), std::exchange(batch_bytes_, 0));
    batch_.open = std::move(open);
  }
  queued_bytes_ = queue_.bytes();
}

void Reporter::finish() {
  send();
  queue_.close();
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
}

void Reporter::run() try {
  EventMaker maker(busy_threshold_);
  while (const auto batch = queue_.pop()) {
    maker.begin(*batch);
    for (const Report& report : batch->reports) {
      if (const auto event = maker.make(report)) sink_.write(*event);
    }
    for (const DumpRequest& request : batch->dumps)
      sink_.diagnose(inspect(request, maker, threshold_, busy_threshold_));
    if (batch->status) sink_.update(*batch->status);
    if (batch->ends_epoch) {
      maker.end_epoch();
      malloc_trim(0);  // or one burst would set our size for good
    }
    sink_.flush();
  }
} catch (...) {
  failure_ = std::current_exception();
  failed_ = true;
}

}  // namespace pintrace
