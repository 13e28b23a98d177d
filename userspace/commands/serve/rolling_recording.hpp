#pragma once

#include <memory>
#include <string>

#include "formats/recording/writer.hpp"

namespace pintrace {

// A recording that pauses when a write fails, and then goes on in the same file.
class RollingRecording {
 public:
  static constexpr std::chrono::seconds kRetryTime{5};

  // Throws if it cannot be written, and leaves the file untouched until begin().
  RollingRecording(std::string path, const RecordingLimits& limits);

  // Each throws when a write fails. Events are then ignored, until an update that is kRetryTime later.
  void begin();
  void write(const Event& event);
  void diagnose(const Dump& dump);
  void recover(const Recovery& recovery);
  void update(const Summary& so_far);
  void finish(const Summary& summary);

  [[nodiscard]] bool is_running() const { return writer_ != nullptr; }

 private:
  template <class Action>
  void attempt(Action action);
  void open();
  [[nodiscard]] Summary since_begin(Summary summary) const;

  std::string path_;
  RecordingLimits limits_;
  std::unique_ptr<RecordingWriter> writer_;  // null after a failure
  Summary at_begin_;
  Nanos retry_at_{};
};

}  // namespace pintrace
