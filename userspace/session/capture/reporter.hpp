#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <variant>

#include "analysis/events/culprit_finder.hpp"
#include "analysis/frames/own_code.hpp"
#include "base/queue.hpp"
#include "model/sink.hpp"
#include "session/capture/report.hpp"

namespace pintrace {

class EventMaker;

// Decodes and writes on a thread of its own, so that neither reading debug information nor a slow reader
// keeps the rings from being drained.
class Reporter {
 public:
  static constexpr std::size_t kMostQueuedBytes = std::size_t{64} * 1024 * 1024;

  Reporter(EventSink& sink, Nanos busy_threshold, OwnCode own = {},
           std::size_t most_bytes = kMostQueuedBytes);
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;
  ~Reporter();

  // For the next batch.
  [[nodiscard]] std::size_t room() const;
  [[nodiscard]] bool has_failed() const { return failed_; }

  // Hands the batch over if it has anything to write, and leaves it ready for more.
  void send(Batch& batch);
  // It replaces one that has not been written yet, and overtakes the events, so a flood cannot hide it.
  void set_status(Status status);
  // From any thread, for a job that a batch has begun. It is never turned away.
  void add_watched(std::shared_ptr<DumpJob> job);
  // From any thread.
  void add_recovery(const Recovery& recovery) { queue_.push(recovery, sizeof(Work)); }
  // Waits until all is written. Throws what the sink threw.
  void finish();

 private:
  struct NewStatus {};
  using Work = std::variant<Batch, std::shared_ptr<DumpJob>, Recovery, NewStatus>;

  void run();
  void write(const Batch& batch, EventMaker& maker);
  void write(DumpJob& job);
  void write_status();

  CulpritFinder sink_;
  OwnCode own_;
  Nanos busy_threshold_;
  std::size_t most_bytes_;
  Queue<Work> queue_;
  std::mutex status_mutex_;
  std::optional<Status> status_;
  std::atomic<bool> has_status_{false};
  std::exception_ptr failure_;
  std::atomic<bool> failed_{false};
  std::jthread thread_;
};

}  // namespace pintrace
