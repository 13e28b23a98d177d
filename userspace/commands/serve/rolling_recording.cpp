#include "commands/serve/rolling_recording.hpp"

#include <algorithm>
#include <filesystem>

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
    // Only now, when the writer has made sure that no other pintrace has the file.
    if (std::filesystem::file_size(path_) > 0) {
      path_ = std::filesystem::canonical(path_);  // a symbolic link goes on leading to the newest
      std::filesystem::rename(path_, path_ + ".1");
      open();
    }
    writer_->begin();
  });
}

// A file that starts late must not claim to have watched for longer.
Summary RollingRecording::since_begin(Summary summary) const {
  for (const auto count : {&Summary::events, &Summary::below_threshold, &Summary::lost, &Summary::missed})
    summary.*count -= std::min(summary.*count, at_begin_.*count);
  summary.elapsed -= at_begin_.elapsed;
  summary.saturated -= at_begin_.saturated;
  return summary;
}

void RollingRecording::write(const Event& event) {
  if (writer_) attempt([&] { writer_->write(event); });
}

void RollingRecording::diagnose(const Dump& dump) {
  if (writer_) attempt([&] { writer_->diagnose(dump); });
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
