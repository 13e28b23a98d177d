// Boost.Fiber with the adapter. With "hang", two threads share their fibers, and both block until the input
// ends.
#define PINTRACE_IMPLEMENTATION
#include <pintrace/boost_fiber.hpp>

#include <unistd.h>

#include <boost/fiber/all.hpp>
#include <iostream>
#include <string_view>
#include <thread>
#include <vector>

#include "support/await.hpp"
#include "support/quiet.h"

namespace {

namespace fibers = boost::fibers;

[[gnu::noinline]] void call_slowly() {
  usleep(300'000);  // slow call
  asm volatile("");
}

[[gnu::noinline]] void read_input() {
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) > 0;) {  // read
  }
}

void block_once() {
  fibers::use_scheduling_algorithm<pintrace::Traced<>>();
  std::vector<fibers::fiber> all;
  all.emplace_back(call_slowly);
  for (int count = 0; count < 3; ++count)
    all.emplace_back([] { boost::this_fiber::sleep_for(std::chrono::milliseconds(200)); });
  for (fibers::fiber& one : all) one.join();
}

void hang() {
  const auto join_pool = [] {
    fibers::use_scheduling_algorithm<pintrace::Traced<fibers::algo::shared_work>>(true);
  };
  join_pool();
  std::vector<fibers::fiber> all;
  all.reserve(7);
  for (int count = 0; count < 7; ++count) all.emplace_back(read_input);
  fibers::promise<void> done;
  std::thread other([&] {
    join_pool();
    done.get_future().wait();
  });
  std::thread([] {
    await(are_others_asleep);
    std::cout << "stuck" << std::endl;
  }).detach();
  for (fibers::fiber& one : all) one.join();
  _exit(0);
}

}  // namespace

int main(int count, char** arguments) {
  if (count > 1 && std::string_view(arguments[1]) == "hang") hang();
  block_once();
}
