#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <thread>
#include <vector>

#include "base/queue.hpp"
#include "decode/decoder.hpp"
#include "model/sink.hpp"

namespace pintrace {

// A capture with all that decoding it needs, as of the moment when it happened.
struct Report {
  std::uint64_t id = 0;
  Capture capture;
  std::shared_ptr<const AddressSpace> space;
  std::shared_ptr<Decoder> decoder;
};

// Decodes and writes on a thread of its own, so that neither reading debug information nor a slow reader
// keeps the rings from being drained.
class Reporter {
 public:
  explicit Reporter(EventSink& sink);
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;
  ~Reporter();

  [[nodiscard]] bool is_full() const;
  [[nodiscard]] bool has_failed() const { return failed_; }

  void add(Report report);
  void end_epoch() { batch_.ends_epoch = true; }
  // Hands over what was added.
  void send();
  // Waits until all is written. Throws what the sink threw.
  void finish();

 private:
  struct Batch {
    std::vector<Report> reports;
    bool ends_epoch = false;
  };

  void run();

  EventSink& sink_;
  Batch batch_;
  std::size_t batch_bytes_ = 0;
  std::size_t queued_bytes_ = 0;
  Queue<Batch> queue_;
  std::exception_ptr failure_;
  std::atomic<bool> failed_{false};
  std::jthread thread_;
};

}  // namespace pintrace
