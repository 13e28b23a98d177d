// At each line of input, it pins its only carrier or lets go again, and says which: "held 1", "freed 1"...
// An argument becomes the name of the process.
#include <sys/prctl.h>

#include <green/green.hpp>
#include <iostream>

#include "e2e/targets/scenarios.hpp"

[[gnu::noinline]] void hold_carrier() {
  const green::NativeFrame frame;
  green::park();
}

int main(int argc, char** argv) {
  if (argc > 1) prctl(PR_SET_NAME, argv[1]);
  green::Scheduler scheduler({.carriers = 1});
  std::cout << "ready" << std::endl;
  std::string line;
  for (int round = 1; std::getline(std::cin, line); ++round) {
    const green::Thread holder = spawn_until_pinned(scheduler, "holder", hold_carrier);
    const green::Thread victim = scheduler.spawn("victim", [] {});
    std::cout << "held " << round << std::endl;
    std::getline(std::cin, line);
    holder.unpark();
    holder.join();
    victim.join();
    std::cout << "freed " << round << std::endl;
  }
}
