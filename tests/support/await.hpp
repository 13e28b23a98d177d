#pragma once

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
  const auto limit = std::chrono::steady_clock::now() + 120s;
  for (int tries = 0; !condition(); ++tries) {
    if (std::chrono::steady_clock::now() > limit) {
      std::fprintf(stderr, "%s:%d: the condition never came true\n", file, line);
      std::abort();
    }
    if (tries < kEagerTries) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(200us);
    }
  }
}
