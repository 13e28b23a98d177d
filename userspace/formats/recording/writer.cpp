#include "formats/recording/writer.hpp"

#include "formats/recording/earlier_runs.hpp"
#include "formats/recording/recorder.hpp"

namespace pintrace {
namespace {

using namespace std::chrono_literals;

// An event is in the file within a second. The remaining 250 ms are for its way from the kernel to here.
constexpr Nanos kLongestUnsaved = 750ms;

}  // namespace

RecordingWriter::RecordingWriter(const std::string& path, const RecordingLimits& limits)
    : file_(path), limits_(limits) {
  if (isatty(file_.fd()) == 1)
    throw Error("a recording is not for a terminal; name a file, or redirect the output", ExitStatus::usage);
  if (!limits.any()) return;
  file_.prepare_to_drop();
  recording::Input existing(file_.read_back(), path);
  earlier_ = recording::chunks_of_earlier_runs(existing);
}

RecordingWriter::~RecordingWriter() = default;

void RecordingWriter::begin() {
  recorder_ =
      std::make_unique<recording::Recorder>(file_, limits_, monotonic_now(), std::exchange(earlier_, {}));
  recorder_->save();
  saver_ = std::jthread([this](const std::stop_token& stop) { save_in_time(stop); });
}

// It saves when it is stopped too, so a trace that ends in an error keeps its last events.
void RecordingWriter::save_in_time(const std::stop_token& stop) {
  std::unique_lock held(mutex_);
  try {
    while (changed_.wait(held, stop, [&] { return unsaved_; })) {
      changed_.wait_for(held, stop, kLongestUnsaved, [] { return false; });
      if (std::exchange(unsaved_, false) && !failure_) recorder_->save();
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
}

// After a failed write, the file ends in part of a block, and anything more would be unreadable.
void RecordingWriter::change(const std::function<void()>& action) {
  const std::lock_guard held(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  if (!std::exchange(unsaved_, true)) changed_.notify_one();
  try {
    action();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

void RecordingWriter::write(const Event& event) {
  change([&] { recorder_->add(event); });
}

void RecordingWriter::diagnose(const Dump& dump) {
  change([&] { recorder_->add(dump); });
}

void RecordingWriter::recover(const Recovery& recovery) {
  change([&] { recorder_->add(recovery); });
}

void RecordingWriter::update(const Status& status) {
  change([&] {
    recorder_->update(status.so_far, monotonic_now());
    if (!std::exchange(updated_, true)) recorder_->save();  // the first update names the target
  });
}

void RecordingWriter::finish(const Summary& summary) {
  change([&] {
    recorder_->finish(summary);
    unsaved_ = false;
  });
}

}  // namespace pintrace
