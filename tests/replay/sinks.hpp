#pragma once

#include <gmock/gmock.h>

#include <condition_variable>
#include <mutex>

#include "model/no_sink.hpp"
#include "support/await.hpp"

namespace pintrace {

// Keeps a thread waiting for as long as it is closed.
class Gate {
 public:
  void set_closed(bool closed) {
    const std::lock_guard lock(mutex_);
    closed_ = closed;
    changed_.notify_all();
  }
  void pass() {
    std::unique_lock lock(mutex_);
    ++arrivals;
    changed_.wait(lock, [&] { return !closed_; });
  }

  std::atomic<int> arrivals = 0;

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool closed_ = false;
};

// Only its counts may be read before the reporter has finished.
struct KeepingSink final : NoSink {
  void write(const Event& event) override {
    gate.pass();
    events.push_back(event);
    ++written;
  }
  void diagnose(const Dump& dump) override {
    dumps.push_back(dump);
    ++diagnosed;
  }
  void update(const Status& status) override { statuses.emplace_back(status.so_far.events, events.size()); }

  Gate gate;
  std::atomic<int> written = 0, diagnosed = 0;
  std::vector<Event> events;
  std::vector<Dump> dumps;
  // The count of events in each, and how many had been written when it came.
  std::vector<std::pair<std::uint64_t, std::size_t>> statuses;
};

}  // namespace pintrace
