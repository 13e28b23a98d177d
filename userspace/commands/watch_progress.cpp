#include "commands/watch_progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "base/text.hpp"

namespace pintrace {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

std::atomic<bool>& was_interrupted() {
  static constinit std::atomic<bool> flag = false;
  return flag;
}

void catch_once(int number, struct sigaction& before) {
  struct sigaction action{};
  action.sa_handler = [](int /*number*/) { was_interrupted() = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(number, nullptr, &before);
  if (before.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
}

}  // namespace

WatchProgress::WatchProgress() {
  catch_once(SIGINT, on_interrupt_);
  catch_once(SIGTERM, on_termination_);
}

WatchProgress::~WatchProgress() {
  sigaction(SIGINT, &on_interrupt_, nullptr);
  sigaction(SIGTERM, &on_termination_, nullptr);
  if (was_shown_) std::fputs(kClearLine, stderr);
}

bool WatchProgress::show(Nanos watched, Nanos most) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(watched).count();
  if (seconds > 0 && watched < most && isatty(STDERR_FILENO) == 1) {
    was_shown_ = true;
    std::fputs(fmt::format("{}Watching whether waits end: {}s of at most {}. Ctrl-C answers now.", kClearLine,
                           seconds, format_setting(most))
                   .c_str(),
               stderr);
  }
  return !was_interrupted();
}

}  // namespace pintrace
