#pragma once

#include <stdexcept>
#include <string>

namespace green {

enum class Errc {
  invalid_argument,
  interrupted,        // a wait was interrupted; the interrupt is now cleared
  stopped,            // what Thread::stop raises unless given another exception
  timed_out,          // a socket's deadline passed
  closed,             // the socket, channel or scheduler no longer takes this call
  not_owner,          // the caller does not own the monitor or lock
  deadlock,           // the call would wait for the caller itself
  invalid_thread,     // the handle refers to no thread
  thread_not_alive,   // the thread has finished
  not_suspended,      // resume and stop need a suspended thread
  already_suspended,  // suspend does not nest
  opaque_frame,       // stop needs a mounted thread
  class_erroneous,    // the class's initializer failed earlier
  class_in_use,       // a class cannot be unloaded now
  plugin_failed,
};

// What the runtime throws when it refuses a call. A failed system call throws std::system_error.
class Error : public std::runtime_error {
 public:
  Error(Errc code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] Errc code() const noexcept { return code_; }

 private:
  Errc code_;
};

}  // namespace green
