#include "session/reporter.hpp"

#include <malloc.h>

namespace pintrace {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostQueuedBytes = std::size_t{64} * 1024 * 1024;

// Tells the time of day of a monotonic reading. It follows a clock that is set, but not its own jitter, so
// that two reports of one event agree.
class WallClock {
 public:
  void check() {
    const Nanos measured = std::chrono::system_clock::now().time_since_epoch() - monotonic_now();
    if (std::chrono::abs(measured - offset_) > 100ms) offset_ = measured;
  }
  [[nodiscard]] auto at(Nanos monotonic) const {
    return std::chrono::system_clock::time_point(monotonic + offset_);
  }

 private:
  Nanos offset_{};
};

}  // namespace

Reporter::Reporter(EventSink& sink) : sink_(sink), thread_([this] { run(); }) {}

Reporter::~Reporter() { queue_.close(); }

bool Reporter::is_full() const { return queued_bytes_ + batch_bytes_ > kMostQueuedBytes; }

void Reporter::add(Report report) {
  batch_bytes_ += sizeof report + report.capture.memory.size();
  batch_.reports.push_back(std::move(report));
}

void Reporter::send() {
  if (!batch_.reports.empty() || batch_.ends_epoch) {
    queue_.push(std::exchange(batch_, {}), std::exchange(batch_bytes_, 0));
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
  Symbolizer symbolizer;
  WallClock clock;
  while (const auto batch = queue_.pop()) {
    clock.check();
    for (const Report& report : batch->reports) {
      Event event = event_from_header(report.capture.header);
      event.id = report.id;
      event.time = clock.at(event.start);
      report.decoder->decode(report.capture, *report.space, symbolizer, event);
      if (!report.capture.has(CAPTURE_PREVIEW)) sink_.write(event);
    }
    if (batch->ends_epoch) {
      symbolizer.end_epoch();
      malloc_trim(0);  // or one burst would set our size for good
    }
    sink_.flush();
  }
} catch (...) {
  failure_ = std::current_exception();
  failed_ = true;
}

}  // namespace pintrace
