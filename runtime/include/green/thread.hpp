#pragma once

#include <cstdint>
#include <exception>
#include <green/detail/caller_frame.hpp>
#include <green/time.hpp>
#include <string>
#include <utility>
#include <vector>

namespace green {

class Monitor;

namespace detail {
struct Task;
void sleep(Deadline deadline);
void park(Deadline deadline);
}  // namespace detail

enum class ThreadState { terminated, runnable, blocked, waiting, timed_waiting };

// As std::source_location, which some compilers that we support lack.
struct SourceLocation {
  const char* file = "";
  const char* function = "";
  int line = 0;

  static constexpr SourceLocation current(const char* file = __builtin_FILE(),
                                          const char* function = __builtin_FUNCTION(),
                                          int line = __builtin_LINE()) {
    return {file, function, line};
  }
};

struct OwnedMonitor {
  const Monitor* monitor = nullptr;
  std::string class_name;
  int depth = -1;           // Synchronized scopes counted from the innermost; -1 if only lock() took it
  SourceLocation location;  // of that scope
};

// A shared handle to a green or OS thread. Dropping it neither stops the thread nor waits for it.
// On a default-constructed handle, every call but valid() and == throws Errc::invalid_thread.
class Thread {
 public:
  Thread() = default;
  Thread(const Thread& other) noexcept;
  Thread(Thread&& other) noexcept : task_(std::exchange(other.task_, nullptr)) {}
  Thread& operator=(Thread other) noexcept {
    std::swap(task_, other.task_);
    return *this;
  }
  ~Thread();

  static Thread current();

  [[nodiscard]] bool valid() const noexcept { return task_ != nullptr; }
  bool operator==(const Thread&) const = default;

  // Ids are never reused.
  [[nodiscard]] std::uint64_t id() const;
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] bool is_green() const;
  [[nodiscard]] ThreadState state() const;
  [[nodiscard]] bool is_mounted() const;

  // Waits for the thread to finish, and throws what it threw. Interruptible.
  void join() const {
    join_until({});
    detail::keep_caller_frame();
  }
  // Returns false if the deadline came first.
  bool join_until(Deadline deadline) const;

  // Lets the thread's current or next park() return. Permits do not add up.
  void unpark() const;
  void interrupt() const;
  [[nodiscard]] bool is_interrupted() const;

  // The monitor that the thread is trying to enter, or null.
  [[nodiscard]] const Monitor* pending_monitor() const;
  // A consistent snapshot, innermost first. Throws Errc::thread_not_alive once the thread has finished.
  [[nodiscard]] std::vector<const Monitor*> owned_monitors() const;
  [[nodiscard]] std::vector<OwnedMonitor> owned_monitors_with_depths() const;

  // A mounted thread halts at its next runtime call and keeps its carrier; an unmounted one stays unmounted.
  void suspend() const;
  void resume() const;
  [[nodiscard]] bool is_suspended() const;
  // Makes a suspended thread throw `exception` (by default Errc::stopped) from its next runtime call, once
  // resumed. Throws Errc::opaque_frame while the thread is unmounted.
  void stop(std::exception_ptr exception = nullptr) const;

 private:
  friend class Scheduler;
  friend class Timer;
  // Takes over one reference.
  explicit Thread(detail::Task* task) noexcept : task_(task) {}
  [[nodiscard]] detail::Task& task() const;
  [[nodiscard]] detail::Task& live_task() const;

  detail::Task* task_ = nullptr;
};

// Lets other threads use the carrier. Does nothing while pinned.
void yield();

// Interruptible.
inline void sleep_until(Deadline deadline) {
  detail::sleep(deadline);
  detail::keep_caller_frame();
}
inline void sleep_for(Timeout timeout) { sleep_until(timeout); }

// Waits for unpark() or the deadline, and never returns spuriously. An interrupt ends it and stays pending.
inline void park(Deadline deadline = {}) {
  detail::park(deadline);
  detail::keep_caller_frame();
}

// Clears the caller's interrupt, and tells whether there was one.
bool clear_interrupt();

}  // namespace green
