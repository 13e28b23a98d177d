#include "scheduling/poller.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <span>

namespace green::detail {

// All are edge-triggered: the kernel then wakes one carrier for each event, and nothing needs to be read.
Poller::Poller(int timer_fd)
    : epoll_(epoll_create1(EPOLL_CLOEXEC), "epoll_create1"),
      bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd") {
  add(bell_.get(), EPOLLIN, &bell_);
  add(timer_fd, EPOLLIN, nullptr);
}

void Poller::watch(int fd, Pollable& pollable) {
  has_sockets_.store(true, std::memory_order_relaxed);
  add(fd, EPOLLIN | EPOLLOUT | EPOLLRDHUP, &pollable);
}

void Poller::add(int fd, std::uint32_t events, void* tag) {
  epoll_event event{.events = events | EPOLLET, .data = {.ptr = tag}};
  if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event) != 0 && last_error() != EEXIST) {
    throw_system_error("epoll_ctl");
  }
}

void Poller::call() noexcept { eventfd_write(bell_.get(), 1); }

std::size_t Poller::wait(Events& events, int timeout_ms) noexcept {
  const int count = epoll_wait(epoll_.get(), events.data(), static_cast<int>(events.size()), timeout_ms);
  return static_cast<std::size_t>(std::max(count, 0));
}

Poller::Result Poller::dispatch(const Events& events, std::size_t count) noexcept {
  Result result;
  for (const epoll_event& event : std::span(events).first(count)) {
    if (event.data.ptr == &bell_) {
      result.called = true;
    } else if (event.data.ptr == nullptr) {
      result.timer_due = true;
    } else {
      static_cast<Pollable*>(event.data.ptr)->on_events(event.events);
    }
  }
  return result;
}

}  // namespace green::detail
