// What the C++ contestants share. Each is run as `PROGRAM ROW CARRIERS [OPERATIONS]`, and prints one line of
// nanoseconds per operation for each warm sample. go/runtime_bench.go and RuntimeBench.java do the same.
#pragma once

#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

namespace bench {

inline constexpr int kYielders = 64;
inline constexpr int kBatch = 1000;

struct Arguments {
  Arguments(int argc, char** argv) {
    const std::vector<std::string> words(argv, argv + argc);
    row = words.at(1);
    carriers = std::stoul(words.at(2));
    if (words.size() > 3) operations = std::stoi(words.at(3));
  }

  std::string row;
  std::size_t carriers = 1;
  int operations = 128'000;
};

template <class Run>
void print_samples(int operations, Run run) {
  constexpr int kWarmUps = 2;
  constexpr int kSamples = 5;
  for (int sample = -kWarmUps; sample < kSamples; ++sample) {
    const auto start = std::chrono::steady_clock::now();
    run(operations);
    const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
    if (sample >= 0) std::printf("%.1f\n", elapsed.count() / operations);
  }
}

// The four rows, for any library with spawn(), yield() and take_turns().
template <class Library>
void run_row(Library& library, const Arguments& arguments) {
  const auto run_together = [&](int count, auto body) {
    std::vector<decltype(library.spawn([] {}))> threads;
    threads.reserve(static_cast<std::size_t>(count));
    for (int index = 0; index < count; ++index) threads.push_back(library.spawn([=] { body(index); }));
    for (auto& thread : threads) thread.join();
  };
  print_samples(arguments.operations, [&](int operations) {
    if (arguments.row == "yield") {
      run_together(kYielders, [=](int) {
        for (int count = 0; count < operations / kYielders; ++count) Library::yield();
      });
    } else if (arguments.row == "serial") {
      for (int count = 0; count < operations; ++count) library.spawn([] {}).join();
    } else if (arguments.row == "batch") {
      for (int count = 0; count < operations / kBatch; ++count) run_together(kBatch, [](int) {});
    } else {
      run_together(2, [&library, operations](int player) { library.take_turns(player, operations / 2); });
    }
  });
}

}  // namespace bench
