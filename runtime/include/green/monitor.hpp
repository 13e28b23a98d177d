#pragma once

#include <pintrace/probes.h>

#include <cstdint>
#include <green/detail/caller_frame.hpp>
#include <green/detail/owned_lock.hpp>
#include <green/thread.hpp>
#include <green/time.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace green {

class Monitor;

namespace detail {

// An entry in a thread's list of acquisitions.
struct Acquisition {
  pintrace_hold record{};
  Monitor* monitor = nullptr;
  SourceLocation location;
};

void release_abandoned_monitors(Task& self) noexcept;

}  // namespace detail

// A reentrant lock with a wait set, as every Java object has. Calls that need the monitor throw
// Errc::not_owner without it.
class Monitor {
 public:
  // Traces call the monitor by `class_name`.
  explicit Monitor(std::string_view class_name);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor() = default;

  [[nodiscard]] const std::string& class_name() const noexcept { return lock_.name(); }
  [[nodiscard]] bool is_held_by_caller() const;

  // Acquires the monitor outside any scope. The thread owns it until unlock(), or until the thread ends.
  void lock() {
    lock_without_frame();
    detail::keep_caller_frame();
  }
  bool try_lock();
  void unlock();

  // Releases every level of the monitor, waits for a notification, and takes them all again. An interrupt
  // throws Errc::interrupted once the caller owns the monitor again. There are no spurious returns.
  void wait() {
    await_notice(std::nullopt);
    detail::keep_caller_frame();
  }
  // Returns false if the time ran out.
  bool wait_for(Timeout timeout) {
    const bool notified = await_notice(timeout);
    detail::keep_caller_frame();
    return notified;
  }
  void notify_one();
  void notify_all();

 private:
  friend class Synchronized;
  friend void detail::release_abandoned_monitors(detail::Task& self) noexcept;

  void lock_without_frame();
  bool await_notice(std::optional<Timeout> timeout);
  detail::Task& caller_as_owner(const char* action) const;
  bool try_enter(detail::Task& self) noexcept;
  void enter(detail::Task& self) noexcept;
  void enter_contended(detail::Task& self) noexcept;
  void exit(detail::Task& self) noexcept;
  void add_frameless_level(detail::Task& self) noexcept;

  detail::OwnedLock lock_;
  // Only the monitor's owner uses the fields below.
  std::uint64_t levels_ = 0;
  std::uint64_t frameless_levels_ = 0;
  std::uint64_t waiting_ = 0;
  detail::Acquisition frameless_acquisition_;
};

// Owns a monitor for the life of a scope, like Java's `synchronized`.
class Synchronized {
 public:
  explicit Synchronized(Monitor& monitor, SourceLocation location = SourceLocation::current());
  Synchronized(const Synchronized&) = delete;
  Synchronized& operator=(const Synchronized&) = delete;
  ~Synchronized();

 private:
  detail::Acquisition acquisition_;
  detail::Task* task_;
};

}  // namespace green
