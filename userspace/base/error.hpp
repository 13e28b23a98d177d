// The tracer's one way to report an error: throw an Error whose text is a single line, with the next step.
#pragma once

#include <cerrno>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace pintrace {

enum class ExitStatus : int { ok = 0, found_problem = 1, usage = 2, cannot_observe = 3 };

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, ExitStatus status = ExitStatus::cannot_observe)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] ExitStatus status() const noexcept { return status_; }

 private:
  ExitStatus status_;
};

// "cannot ACTION: why", and for a refusal or a limit, how to get past it.
Error system_error(std::string_view action, int error = errno);

// Writes "pintrace: MESSAGE" to standard error, as one printable line.
void notice(std::string_view message);

// While it lives, notices go to a function instead, on the thread that has one. For a program that has taken
// over the terminal.
class NoticeDiversion {
 public:
  explicit NoticeDiversion(std::function<void(std::string_view)> take);
  NoticeDiversion(const NoticeDiversion&) = delete;
  NoticeDiversion& operator=(const NoticeDiversion&) = delete;
  ~NoticeDiversion();
};

}  // namespace pintrace
