#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <green/green.hpp>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "support/await.hpp"

using namespace std::chrono_literals;
using green::Errc;
using green::Thread;
using green::ThreadState;
using testing::ElementsAre;

// Runs a test on 1, 2 and 8 carriers.
class OnCarriers : public testing::TestWithParam<std::size_t> {
 protected:
  template <class Function>
  Thread spawn(Function function) {
    return scheduler.spawn("test", std::move(function));
  }

  // Runs `body(index)` on that many threads at once.
  template <class Function>
  void run_together(int count, Function body) {
    std::vector<Thread> threads;
    threads.reserve(static_cast<std::size_t>(count));
    for (int index = 0; index < count; ++index) threads.push_back(spawn([&body, index] { body(index); }));
    for (const Thread& thread : threads) thread.join();
  }

  green::Scheduler scheduler{{.carriers = GetParam()}};
};

// NOLINTBEGIN(bugprone-macro-parentheses): it is a type name
#define TEST_ON_CARRIERS(Suite) \
  using Suite = OnCarriers;     \
  INSTANTIATE_TEST_SUITE_P(Carriers, Suite, testing::Values(1, 2, 8), testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)

// The code of the green::Error that the call throws, if it does.
template <class Call>
std::optional<Errc> refusal(Call call) {
  try {
    call();
  } catch (const green::Error& error) {
    return error.code();
  }
  return std::nullopt;
}

inline void await_state(const Thread& thread, ThreadState state, const char* file = __builtin_FILE(),
                        int line = __builtin_LINE()) {
  await([&] { return thread.state() == state; }, file, line);
}

// A plain OS thread, and the runtime's handle to it.
class OsThread {
 public:
  template <class Function>
  explicit OsThread(Function function)
      : thread_([this, function] {
          handle_ = Thread::current();
          started_ = true;
          function();
        }) {
    await([&] { return started_.load(); });
  }
  [[nodiscard]] const Thread& handle() const { return handle_; }

 private:
  Thread handle_;
  std::atomic<bool> started_{false};
  std::jthread thread_;
};
