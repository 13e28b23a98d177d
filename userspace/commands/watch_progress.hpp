// Tells a terminal why a dump takes long, and lets the user cut it short.
#pragma once

#include <csignal>

#include "base/time.hpp"

namespace pintrace {

// While it lives, the first SIGINT or SIGTERM ends the watch, and not pintrace.
class WatchProgress {
 public:
  WatchProgress();
  WatchProgress(const WatchProgress&) = delete;
  WatchProgress& operator=(const WatchProgress&) = delete;
  ~WatchProgress();

  // Returns false once the user has interrupted.
  bool show(Nanos watched, Nanos most);

 private:
  bool was_shown_ = false;
  struct sigaction on_interrupt_{}, on_termination_{};
};

}  // namespace pintrace
