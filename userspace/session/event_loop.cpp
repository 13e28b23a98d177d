#include "session/event_loop.hpp"

#include <sys/epoll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>
#include <span>

namespace pintrace {
namespace {

enum class Meaning : std::uint32_t { news, stop };

bool add(const Fd& epoll, int fd, std::uint32_t events, Meaning meaning) {
  epoll_event event{.events = events, .data = {.u32 = static_cast<std::uint32_t>(meaning)}};
  return epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd, &event) == 0;
}

}  // namespace

EventLoop::EventLoop() : epoll_(Fd::checked(epoll_create1(EPOLL_CLOEXEC), "create an epoll set")) {
  sigemptyset(&stop_signals_);
  sigaddset(&stop_signals_, SIGINT);
  sigaddset(&stop_signals_, SIGTERM);
  // A lost terminal must not lose what is written only at the end. Under nohup, the trace goes on.
  struct sigaction on_hangup{};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler != SIG_IGN) sigaddset(&stop_signals_, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &stop_signals_, nullptr);
  signals_ = Fd::checked(signalfd(-1, &stop_signals_, SFD_CLOEXEC | SFD_NONBLOCK), "watch for signals");
  if (!add(epoll_, signals_.get(), EPOLLIN, Meaning::stop)) throw system_error("watch for signals");
}

void EventLoop::watch(int fd) {
  if (!add(epoll_, fd, EPOLLIN | EPOLLET, Meaning::news)) throw system_error("watch a descriptor");
}

void EventLoop::stop_when_closed(int fd) { add(epoll_, fd, EPOLLERR | EPOLLHUP, Meaning::stop); }

bool EventLoop::wait(Nanos timeout) {
  std::array<epoll_event, 64> events{};
  const auto timeout_ms = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(timeout).count());
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms);
  return std::ranges::none_of(
      std::span(events).first(static_cast<std::size_t>(std::max(count, 0))),
      [](const epoll_event& event) { return static_cast<Meaning>(event.data.u32) == Meaning::stop; });
}

void EventLoop::restore_signals() {
  for (signalfd_siginfo handled{}; read(signals_.get(), &handled, sizeof handled) > 0;) {
  }
  pthread_sigmask(SIG_UNBLOCK, &stop_signals_, nullptr);
}

}  // namespace pintrace
