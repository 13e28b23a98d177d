#pragma once

#include <csignal>

#include "base/fd.hpp"
#include "base/time.hpp"

namespace pintrace {

// Waits for news, and turns SIGINT and SIGTERM into an orderly stop. Make it before starting any thread.
class EventLoop {
 public:
  EventLoop();

  // Wakes on each edge of readability.
  void watch(int fd);
  // For an output. A file, which cannot be watched, has no reader to lose.
  void stop_when_closed(int fd);

  // Returns false when it is time to stop.
  bool wait(Nanos timeout);
  // Lets those signals end the program again.
  void restore_signals();

 private:
  sigset_t stop_signals_{};
  Fd epoll_;
  Fd signals_;
};

}  // namespace pintrace
