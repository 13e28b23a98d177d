#include <fstream>
#include <green/green.hpp>

#include "harness.hpp"

namespace {

class Green {
 public:
  explicit Green(std::size_t carriers) : scheduler_({.carriers = carriers}) {}

  template <class Function>
  green::Thread spawn(Function function) {
    return scheduler_.spawn("bench", function);
  }
  static void yield() { green::yield(); }

  void take_turns(int player, int turns) {
    for (int count = 0; count < turns; ++count) {
      const green::Synchronized guard(monitor_);
      while (turn_ != player) monitor_.wait();
      turn_ = 1 - player;
      monitor_.notify_one();
    }
  }

 private:
  green::Monitor monitor_{"Turn"};
  int turn_ = 0;
  green::Scheduler scheduler_;
};

double status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == field) status >> kibibytes;
  }
  return kibibytes * 1024;
}

// Prints the resident bytes, and the bytes of page tables, for each parked thread.
void park_many(Green& library, int count) {
  const double before = status_bytes("VmRSS:");
  std::vector<green::Thread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  while (std::ssize(threads) < count) threads.push_back(library.spawn([] { green::park(); }));
  for (const green::Thread& thread : threads) {
    while (thread.state() != green::ThreadState::waiting) green::yield();
  }
  std::printf("%.0f %.0f\n", (status_bytes("VmRSS:") - before) / count, status_bytes("VmPTE:") / count);
  for (const green::Thread& thread : threads) thread.unpark();
}

}  // namespace

int main(int argc, char** argv) {
  const bench::Arguments arguments(argc, argv);
  Green library(arguments.carriers);
  library
      .spawn([&] {
        if (arguments.row == "parked") return park_many(library, arguments.operations);
        bench::run_row(library, arguments);
      })
      .join();
}
