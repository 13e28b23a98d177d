#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

namespace pintrace {

// Passes work from one thread to another. Pushing never blocks, so the producer must check bytes() itself.
template <class T>
class Queue {
 public:
  void push(T item, std::size_t bytes) {
    const std::lock_guard held(mutex_);
    items_.emplace_back(std::move(item), bytes);
    bytes_ += bytes;
    changed_.notify_one();
  }

  // Returns nothing once the queue is closed and empty.
  std::optional<T> pop() {
    std::unique_lock held(mutex_);
    changed_.wait(held, [&] { return closed_ || !items_.empty(); });
    if (items_.empty()) return std::nullopt;
    auto [item, bytes] = std::move(items_.front());
    items_.pop_front();
    bytes_ -= bytes;
    return std::move(item);
  }

  void close() {
    const std::lock_guard held(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  [[nodiscard]] std::size_t bytes() const {
    const std::lock_guard held(mutex_);
    return bytes_;
  }

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<T, std::size_t>> items_;
  std::size_t bytes_ = 0;
  bool closed_ = false;
};

}  // namespace pintrace
