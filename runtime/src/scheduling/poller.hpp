#pragma once

#include <sys/epoll.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "platform/system.hpp"

namespace green::detail {

// Receives a descriptor's events. It is never freed, since an event may still arrive after the descriptor has
// closed.
class Pollable {
 public:
  virtual void on_events(std::uint32_t events) noexcept = 0;

 protected:
  ~Pollable() = default;
};

// The one epoll set of a scheduler. Every idle carrier sleeps in it, so sockets, timers and wake-up calls go
// to whichever carrier is free.
class Poller {
 public:
  using Events = std::array<epoll_event, 128>;
  struct Result {
    bool called = false;
    bool timer_due = false;
  };

  explicit Poller(int timer_fd);

  void watch(int fd, Pollable& pollable);
  [[nodiscard]] bool has_sockets() const noexcept { return has_sockets_.load(std::memory_order_relaxed); }

  // Makes one wait() return with `called` set.
  void call() noexcept;
  // Returns how many of `events` it filled.
  std::size_t wait(Events& events, int timeout_ms) noexcept;
  Result dispatch(const Events& events, std::size_t count) noexcept;

 private:
  void add(int fd, std::uint32_t events, void* tag);

  UniqueFd epoll_;
  UniqueFd bell_;
  std::atomic<bool> has_sockets_{false};
};

}  // namespace green::detail
