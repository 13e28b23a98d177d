#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <thread>
#include <vector>

#include "base/queue.hpp"
#include "model/sink.hpp"
#include "session/report.hpp"

namespace pintrace {

// Decodes and writes on a thread of its own, so that neither reading debug information nor a slow reader
// keeps the rings from being drained.
class Reporter {
 public:
  Reporter(EventSink& sink, Nanos threshold, Nanos busy_threshold);
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;
  ~Reporter();

  [[nodiscard]] bool is_full() const;
  [[nodiscard]] bool has_failed() const { return failed_; }

  void add(Report report);
  // For its other parts.
  Batch& batch() { return batch_; }
  // Hands over what was added.
  void send();
  // Waits until all is written. Throws what the sink threw.
  void finish();

 private:
  void run();

  EventSink& sink_;
  Nanos threshold_, busy_threshold_;
  Batch batch_;
  std::size_t batch_bytes_ = 0;
  std::size_t queued_bytes_ = 0;
  Queue<Batch> queue_;
  std::exception_ptr failure_;
  std::atomic<bool> failed_{false};
  std::jthread thread_;
};

}  // namespace pintrace
