#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

// Waits for a condition that another thread or process brings about. The limit only turns a hang into a
// failure. It ends the program, since whatever is stuck would hang the test's clean-up too.
template <class Condition>
void await(Condition condition, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  using namespace std::chrono_literals;
  constexpr int kEagerTries = 200;
  // An emulator is tens of times slower.
  static const auto limit = std::getenv("PINTRACE_DISPOSABLE_MACHINE") != nullptr ? 600s : 120s;
  const auto start = std::chrono::steady_clock::now();
  for (int tries = 0; !condition(); ++tries) {
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    if (waited > limit) {
      std::fprintf(stderr, "%s:%d: the condition never came true\n", file, line);
      std::abort();
    }
    if (tries < kEagerTries) {
      std::this_thread::yield();
    } else {
      // Less and less often, so that a long wait leaves the processor to what it waits for.
      std::this_thread::sleep_for(std::clamp<std::chrono::nanoseconds>(waited / 32, 200us, 10ms));
    }
  }
}
