#pragma once

#include <mutex>
#include <utility>

#include "formats/top/process_list.hpp"
#include "model/sink.hpp"

namespace pintrace::top {

// Keeps the view of the host, for any thread to read.
class HostWatch : public EventSink {
 public:
  void write(const Event& event) override {
    const std::lock_guard held(mutex_);
    view_.add(event);
  }
  void diagnose(const Dump& dump) override {
    const std::lock_guard held(mutex_);
    view_.add(dump);
    ++news_;
  }
  void update(const Status& status) override {
    const std::lock_guard held(mutex_);
    view_.update(status);
    if (std::exchange(so_far_, status.so_far).target.empty()) ++news_;
  }
  void flush() override {}
  void finish(const Summary& /*summary*/) override {}

  // It changes whenever there is something that should be shown at once.
  [[nodiscard]] std::uint64_t news() const {
    const std::lock_guard held(mutex_);
    return news_;
  }
  [[nodiscard]] Snapshot snapshot() const {
    constexpr std::size_t kMostSites = 10;
    const std::lock_guard held(mutex_);
    return {std::chrono::system_clock::now(), so_far_, view_.overview(kMostSites)};
  }

 private:
  mutable std::mutex mutex_;
  HostView view_{/*keeps_dumps=*/true};
  Summary so_far_;
  std::uint64_t news_ = 0;
};

}  // namespace pintrace::top
