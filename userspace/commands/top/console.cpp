#include "commands/top/console.hpp"

#include <fmt/chrono.h>

#include "base/output.hpp"
#include "formats/json/dump_json.hpp"
#include "formats/recording/dump_file.hpp"

namespace pintrace::top {

using namespace std::chrono_literals;

Console::Console(const HostWatch& watch, Remote& remote, bool colour)
    : watch_(watch),
      remote_(remote),
      terminal_(std::in_place, colour),
      diversion_(std::in_place, [this](std::string_view text) { keep_notice(text); }),
      thread_([this](const std::stop_token& stop) {
        try {
          run(stop);
        } catch (...) {
          failure_ = std::current_exception();
        }
        terminal_.reset();
        remote_.stop();
      }) {}

Console::~Console() {
  thread_ = {};
  diversion_.reset();
  for (const std::string& text : notices_) notice(text);
}

void Console::finish() {
  thread_ = {};
  if (failure_) std::rethrow_exception(failure_);
}

void Console::keep_notice(std::string_view text) {
  constexpr std::size_t kMostKept = 200;
  const std::lock_guard held(mutex_);
  if (notices_.size() == kMostKept) notices_.erase(notices_.begin());
  new_notice_ = notices_.emplace_back(text);
}

bool Console::show_new_notice() {
  const std::lock_guard held(mutex_);
  if (new_notice_.empty()) return false;
  navigator_.say(std::exchange(new_notice_, {}));
  return true;
}

void Console::save(const Dump& dump) try {
  const std::string stem =
      fmt::format("pintrace-{}-{:%Y%m%d-%H%M%S}", dump.diagnosis.pid,
                  fmt::localtime(std::chrono::system_clock::to_time_t(dump.diagnosis.time)));
  FileOutput file(stem + ".json"), evidence(stem + ".rec");
  evidence.begin();
  write_dump_recording(evidence, dump);
  file.begin();
  write_dump_json(file, dump);
  file.flush();
  notice(fmt::format("saved {}.json and .rec", stem));
} catch (const Error& error) {
  notice(error.what());
}

void Console::refresh() {
  Snapshot snapshot = watch_.snapshot();
  std::erase_if(to_save_, [&](const auto& wanted) {
    const auto process = std::ranges::find(snapshot.processes, wanted.first,
                                           [](const ProcessOverview& one) { return one.status.pid; });
    if (process == snapshot.processes.end()) {
      notice(fmt::format("no dump was saved, since pid {} has ended", wanted.first));
      return true;
    }
    if (!process->status.why_untraceable.empty()) {
      notice(fmt::format("no dump was saved, since pid {} cannot be traced", wanted.first));
      return true;
    }
    const bool has_come = process->dump && process->dump->diagnosis.time >= wanted.second;
    if (has_come) save(*process->dump);
    return has_come;
  });
  navigator_.show(std::move(snapshot));
}

bool Console::obey(const Navigator::Request& request) {
  using Kind = Navigator::Request::Kind;
  if (request.kind == Kind::save_dump && request.shown) {
    save(*request.shown);
  } else if (request.kind == Kind::save_dump) {
    to_save_.emplace(request.pid, std::chrono::system_clock::now());
    navigator_.say(fmt::format("Taking a dump of pid {}...", request.pid));
    remote_.request_dump(request.pid);
  } else if (request.kind == Kind::take_dump) {
    remote_.request_dump(request.pid);
  }
  return request.kind != Kind::quit;
}

void Console::run(const std::stop_token& stop) {
  Terminal& terminal = terminal_.value();
  Nanos next_refresh = monotonic_now() + 1s;
  for (std::uint64_t news = 0; !stop.stop_requested();) {
    const Terminal::Input input = terminal.await_input(150ms);
    navigator_.resize(terminal.width(), terminal.height());
    if (input.is_over ||
        !std::ranges::all_of(input.keys, [&](int key) { return obey(navigator_.press(key)); }))
      return;
    const std::uint64_t before = std::exchange(news, watch_.news());
    const bool is_due = news != before || monotonic_now() >= next_refresh;
    if (is_due) {
      next_refresh = monotonic_now() + 1s;
      refresh();
    }
    if (show_new_notice() || is_due || input.is_resized || !input.keys.empty())
      terminal.draw(navigator_.render());
  }
}

}  // namespace pintrace::top
