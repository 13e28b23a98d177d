#include <cstdio>
#include <green/green.hpp>

int main() {
  green::Scheduler scheduler({.carriers = 2});
  scheduler.spawn("worker", [] { std::puts(green::Thread::current().name().c_str()); }).join();
}
