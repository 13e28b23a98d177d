// Holds the only carrier with short sleeps, one after another, while another thread is runnable.
#include <unistd.h>

#include <atomic>
#include <green/green.hpp>
#include <iostream>

namespace {

std::atomic<bool> is_dripping = false;

// As a C library does while it reads a slow stream.
[[gnu::noinline]] void drip() {
  for (;; is_dripping = true) usleep(10'000);
}

}  // namespace

int main() {
  green::Scheduler scheduler({.carriers = 1});
  scheduler.spawn("holder", drip);
  while (!is_dripping) usleep(1000);
  const green::Thread victim = scheduler.spawn("victim", [] {});
  std::cout << "ready" << std::endl;
  victim.join();
}
