// Work that no tracer slows down, since it never sleeps. It tells how fast the machine is just now. For each
// number on its input it does that many rounds, and prints the nanoseconds of CPU time that each took.
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <iostream>

namespace {

void do_round(const std::array<int, 2>& pipe_ends) {
  for (int count = 0; count < 4; ++count) {
    char byte = 0;
    if (write(pipe_ends[1], &byte, 1) != 1 || read(pipe_ends[0], &byte, 1) != 1) std::abort();
  }
}

}  // namespace

int main() {
  std::array<int, 2> pipe_ends{};
  if (pipe(pipe_ends.data()) != 0) return 1;
  std::cout << getpid() << std::endl;
  for (long rounds = 0; std::cin >> rounds;) {
    const std::clock_t start = std::clock();
    for (long round = 0; round < rounds; ++round) do_round(pipe_ends);
    std::cout << (std::clock() - start) * (1'000'000'000 / CLOCKS_PER_SEC) / rounds << std::endl;
  }
}
