// Two pinned threads wake each other in turn, so each pin is one sleep and one context switch. For each
// number on its input it makes that many pins, and prints the nanoseconds that each took.
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <green/green.hpp>
#include <iostream>

namespace {

struct Game {
  std::array<green::Thread, 2> players;
  std::atomic<long> turn = -1;
  long last_turn = 0;
};

[[gnu::noinline]] void await_turn(const Game& game, long turn) {
  while (game.turn < turn) green::park();
}

[[gnu::noinline]] void play(Game& game, long first) {
  await_turn(game, 0);
  const green::NativeFrame frame;
  for (long turn = first; turn <= game.last_turn; turn += 2) {
    await_turn(game, turn);
    ++game.turn;
    game.players.at(static_cast<std::size_t>(1 - first)).unpark();
  }
}

}  // namespace

int main() {
  green::Scheduler scheduler({.carriers = 2});
  std::cout << getpid() << std::endl;
  for (long pins = 0; std::cin >> pins;) {
    Game game{{}, -1, pins};
    for (const long index : {0, 1})
      game.players.at(static_cast<std::size_t>(index)) =
          scheduler.spawn("player", [&, index] { play(game, index); });
    const auto start = std::chrono::steady_clock::now();
    game.turn = 0;
    for (const green::Thread& player : game.players) player.unpark();
    for (const green::Thread& player : game.players) player.join();
    std::cout << (std::chrono::steady_clock::now() - start).count() / pins << std::endl;
  }
}
