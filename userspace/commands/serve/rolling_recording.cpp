#include "commands/serve/rolling_recording.hpp"

#include <algorithm>

namespace pintrace {

RollingRecording::RollingRecording(std::string path, const RecordingLimits& limits)
    : path_(std::move(path)), limits_(limits) {
  open();
}

template <class Action>
void RollingRecording::attempt(Action action) try {
  action();
} catch (...) {
  writer_.reset();
  retry_at_ = monotonic_now() + kRetryTime;
  throw;
}

void RollingRecording::open() { writer_ = std::make_unique<RecordingWriter>(path_, limits_); }

void RollingRecording::begin() {
  attempt([&] {
    if (!writer_) open();
    writer_->begin();
  });
}

// A run that starts after a failure counts only the events and the time since its own start.
Summary RollingRecording::since_begin(Summary summary) const {
  for (const auto count : {&Summary::events, &Summary::below_threshold, &Summary::lost, &Summary::missed})
    summary.*count -= std::min(summary.*count, at_begin_.*count);
  summary.elapsed -= at_begin_.elapsed;
  summary.saturated -= at_begin_.saturated;
  if (summary.below_threshold_time)
    *summary.below_threshold_time -= at_begin_.below_threshold_time.value_or(Nanos());
  return summary;
}

void RollingRecording::write(const Event& event) {
  if (writer_) attempt([&] { writer_->write(event); });
}

void RollingRecording::diagnose(const Dump& dump) {
  if (writer_) attempt([&] { writer_->diagnose(dump); });
}

void RollingRecording::recover(const Recovery& recovery) {
  if (writer_) attempt([&] { writer_->recover(recovery); });
}

void RollingRecording::update(const Summary& so_far) {
  if (!writer_) {
    if (monotonic_now() < retry_at_) return;
    at_begin_ = so_far;
    begin();
  }
  attempt([&] { writer_->update({since_begin(so_far), {}}); });
}

void RollingRecording::finish(const Summary& summary) {
  if (writer_) attempt([&] { writer_->finish(since_begin(summary)); });
}

}  // namespace pintrace
