#pragma once

#include <sys/eventfd.h>

#include <mutex>
#include <set>
#include <utility>

#include "base/fd.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// Lets any thread ask things of a trace that is under way.
class Remote {
 public:
  struct Requests {
    std::set<Pid> dumps;
    bool stop = false;
  };

  // The sink gets it, unless the process ends first.
  void request_dump(Pid pid) {
    const std::lock_guard held(mutex_);
    requests_.dumps.insert(pid);
    eventfd_write(bell_.get(), 1);
  }
  void stop() {
    const std::lock_guard held(mutex_);
    requests_.stop = true;
    eventfd_write(bell_.get(), 1);
  }

  // It has an edge for each request.
  [[nodiscard]] int fd() const { return bell_.get(); }
  Requests take() {
    const std::lock_guard held(mutex_);
    return std::exchange(requests_, {});
  }

 private:
  Fd bell_ = Fd::checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an event descriptor");
  std::mutex mutex_;
  Requests requests_;
};

}  // namespace pintrace
