#pragma once

#include <sys/resource.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "system/process/memory.hpp"

namespace pintrace {

// What the tracer changes about itself, and a command must not inherit.
struct Inheritance {
  rlimit open_files{};
  sigset_t blocked_signals{};
  sighandler_t on_broken_pipe = SIG_DFL;

  static Inheritance of_this_process();
};

// A child process that runs a command, under sudo as the user who called sudo. It outlives this object.
class Command {
 public:
  struct Options {
    std::vector<std::string> arguments;
    std::string extra_variable;
    bool output_to_standard_error = false;
    Inheritance inheritance;
  };

  // Forks. The child waits for run(), or for the tracer to die.
  explicit Command(Options options);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  // Ends a child that was never run.
  ~Command();

  [[nodiscard]] Pid pid() const { return static_cast<Pid>(pid_); }
  // Throws if the command cannot be started.
  void run();
  // As a shell would give it. Returns nothing while the command runs.
  [[nodiscard]] std::optional<int> collect_status() const;

 private:
  std::string program_;
  pid_t pid_ = 0;
  Fd channel_;  // we send the word to go; the child answers only if it fails
};

}  // namespace pintrace
