#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <set>
#include <thread>

#include "base/queue.hpp"
#include "commands/serve/metrics.hpp"
#include "commands/serve/rolling_recording.hpp"
#include "commands/serve/stall_log.hpp"

namespace pintrace {

struct ArchiveOptions {
  std::string recording;  // if empty, there is none
  RecordingLimits limits;
  DumpOptions dumps;
};

// All that `serve` writes to files and to its log, on a thread of its own. After the constructor, a disk that
// is full or slow neither throws nor keeps the caller waiting.
class Archive {
 public:
  // Past this backlog, dumps count as failures, and events as lost to the recording.
  static constexpr std::size_t kMostQueuedBytes = std::size_t{64} * 1024 * 1024;

  explicit Archive(const ArchiveOptions& options);
  ~Archive() { jobs_.close(); }

  void begin();
  void write(const Event& event);
  void diagnose(const Dump& dump);
  void recover(const Recovery& recovery);
  void update(const Status& status);
  // Waits until all is written.
  void finish(const Summary& summary);

  // For any thread.
  [[nodiscard]] WriteFailures failures() const { return {recording_failures_, dump_failures_}; }

 private:
  [[nodiscard]] bool is_behind() const { return jobs_.bytes() > kMostQueuedBytes; }
  void record(std::size_t bytes, std::function<void(RollingRecording&)> action);
  [[nodiscard]] Summary as_recorded(Summary summary) const;

  // Only the calling thread uses these.
  std::set<std::uint64_t> open_ids_;  // events recorded as open, whose final reports must not be dropped
  std::uint64_t dropped_ = 0;
  // Only the writing thread uses these.
  std::optional<RollingRecording> recording_;
  bool told_of_failure_ = false;
  StallLog stalls_;

  std::atomic<std::uint64_t> recording_failures_ = 0, dump_failures_ = 0;
  Queue<std::function<void()>> jobs_;
  std::jthread thread_;
};

}  // namespace pintrace
