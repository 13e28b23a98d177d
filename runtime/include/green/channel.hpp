#pragma once

#include <cstddef>
#include <deque>
#include <green/error.hpp>
#include <green/sync.hpp>
#include <green/time.hpp>
#include <mutex>
#include <optional>
#include <utility>

namespace green {

// A bounded queue between any number of threads. Its waits are interruptible and never pin.
template <class T>
class Channel {
 public:
  explicit Channel(std::size_t capacity) : capacity_(capacity) {
    if (capacity == 0) throw Error(Errc::invalid_argument, "a channel needs a capacity of at least 1");
  }

  // Waits for room. Throws Errc::closed after close(), and Errc::timed_out at the deadline.
  void send(T value, Deadline deadline = {}) {
    std::unique_lock held(mutex_);
    while (!closed_ && values_.size() == capacity_) await(has_room_, held, deadline);
    if (closed_) throw Error(Errc::closed, "send on a closed channel");
    values_.push_back(std::move(value));
    has_value_.notify_one();
  }

  // Returns nothing once the channel is closed and empty. Throws Errc::timed_out at the deadline.
  std::optional<T> receive(Deadline deadline = {}) {
    std::unique_lock held(mutex_);
    while (!closed_ && values_.empty()) await(has_value_, held, deadline);
    if (values_.empty()) return std::nullopt;
    std::optional<T> value(std::move(values_.front()));
    values_.pop_front();
    has_room_.notify_one();
    return value;
  }

  void close() {
    const std::lock_guard held(mutex_);
    closed_ = true;
    has_value_.notify_all();
    has_room_.notify_all();
  }

 private:
  static void await(Condition& condition, std::unique_lock<Mutex>& held, Deadline deadline) {
    if (!condition.wait(held, deadline)) throw Error(Errc::timed_out, "the channel's deadline passed");
  }

  std::size_t capacity_;
  Mutex mutex_{"green::Channel"};
  Condition has_value_{PINTRACE_FOR_MESSAGE};
  Condition has_room_{PINTRACE_FOR_ROOM};
  std::deque<T> values_;
  bool closed_ = false;
};

}  // namespace green
