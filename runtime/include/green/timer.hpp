#pragma once

#include <functional>
#include <green/scheduler.hpp>
#include <green/sync.hpp>
#include <green/thread.hpp>
#include <green/time.hpp>
#include <memory>
#include <optional>

namespace green {

// Calls a function on a green thread of its own, at `first` and then every `period` if there is one. Ticks
// that fall due while the function runs are skipped. An exception ends the timer, as it ends any thread.
class Timer {
 public:
  Timer(Scheduler& scheduler, Deadline first, std::function<void()> function,
        std::optional<Timeout> period = std::nullopt);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  // When this returns, the function is not running, unless it is the caller, and will not run again.
  void cancel() noexcept;

 private:
  std::shared_ptr<Semaphore> cancelled_ = std::make_shared<Semaphore>(0);
  Thread thread_;
};

}  // namespace green
