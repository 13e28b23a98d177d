#pragma once

#include <memory>
#include <string>

#include "formats/recording/writer.hpp"

namespace pintrace {

// A recording that starts afresh after a restart or a failed write. What was there is kept as PATH.1, since
// it may be the only evidence of why.
//
// A file that starts after a failed write, or on a nearly full disk, is tentative: it may contain next to
// nothing when it fails in turn. It replaces PATH.1 only if it has grown as large as that, or to 1 MiB.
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
  [[nodiscard]] bool is_worth_keeping() const;
  [[nodiscard]] Summary since_begin(Summary summary) const;

  std::string path_;
  RecordingLimits limits_;
  std::unique_ptr<RecordingWriter> writer_;  // null after a failure
  bool has_failed_ = false;
  bool is_tentative_ = false;  // the file that is at `path_` now
  Summary at_begin_;
  Nanos retry_at_{};
};

}  // namespace pintrace
