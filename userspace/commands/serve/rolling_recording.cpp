#include "commands/serve/rolling_recording.hpp"

#include <algorithm>
#include <filesystem>

namespace pintrace {
namespace {

constexpr std::uintmax_t kSubstantialSize = std::uintmax_t{1} << 20;

bool is_disk_nearly_full(const std::string& path) {
  std::error_code unknown;  // the space then counts as unlimited
  return std::filesystem::space(path, unknown).available < kSubstantialSize;
}

}  // namespace

RollingRecording::RollingRecording(std::string path, const RecordingLimits& limits)
    : path_(std::move(path)), limits_(limits) {
  open();
  is_tentative_ = is_disk_nearly_full(path_);  // all that is known of a file from an earlier run
}

template <class Action>
void RollingRecording::attempt(Action action) try {
  action();
} catch (...) {
  writer_.reset();
  has_failed_ = true;
  retry_at_ = monotonic_now() + kRetryTime;
  throw;
}

void RollingRecording::open() { writer_ = std::make_unique<RecordingWriter>(path_, limits_); }

bool RollingRecording::is_worth_keeping() const {
  const std::uintmax_t size = std::filesystem::file_size(path_);
  std::error_code missing;
  const std::uintmax_t kept_size =
      std::filesystem::file_size(std::filesystem::canonical(path_).string() + ".1", missing);
  return size > 0 && (!is_tentative_ || missing || size >= std::min(kept_size, kSubstantialSize));
}

void RollingRecording::begin() {
  attempt([&] {
    if (!writer_) open();
    // The writer has locked the file, so no other pintrace is writing to it.
    if (is_worth_keeping()) {
      path_ = std::filesystem::canonical(path_);  // a symbolic link still leads to the newest file
      std::filesystem::rename(path_, path_ + ".1");
      open();
    }
    is_tentative_ = has_failed_ || is_disk_nearly_full(path_);
    writer_->begin();
  });
}

// A file that starts after a failure counts only the events and the time since its own start.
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
