// Work that waits with no pin, and threads that only look like it: `jams NAME [CARRIERS]`. It prints "stuck"
// once they have their shape, and ends with its input.
#include <csignal>
#include <functional>
#include <iostream>
#include <map>

#include "scenarios.hpp"

using namespace std::literals;

namespace {

green::Scheduler* scheduler = nullptr;
green::Semaphore permits(0);
green::Mutex ledger("Ledger");
green::Channel<int> outbox(2), inbox(2);
std::atomic<int> finished = 0;  // keeps each wait from being a tail call

void start(const std::string& name, int count, const std::function<void()>& body) {
  for (; count > 0; --count) scheduler->spawn(name, body);
}

void forever(const std::string& name, int count, void (*step)()) {
  start(name, count, [step] {
    for (;;) step();
  });
}

[[gnu::noinline]] void admit() {
  permits.acquire();
  ++finished;
}

[[gnu::noinline]] void publish() {
  outbox.send(1);
  ++finished;
}

[[gnu::noinline]] void ask_partner(std::uint16_t port) {
  green::Socket partner = green::Socket::connect("127.0.0.1", port);
  partner.write("?");
  char answer = 0;
  finished += static_cast<int>(partner.read({&answer, 1}));
}

[[gnu::noinline]] void book() {
  const std::lock_guard held(ledger);
  green::sleep_for(50ms);
}

[[gnu::noinline]] void reconcile() {
  const std::lock_guard held(ledger);
  green::sleep_for(40ms);
}

// They take their turns in another place after SIGUSR1.
void take_moving_turns() {
  static std::atomic<bool> has_moved = false;
  std::signal(SIGUSR1, [](int) { has_moved = true; });
  forever("request", 8, [] { has_moved ? reconcile() : book(); });
}

[[gnu::noinline]] void settle() {
  const std::lock_guard held(ledger);
  ++finished;
}

[[gnu::noinline]] void join_under_lock() {
  const std::lock_guard held(ledger);
  scheduler->spawn("helper", settle).join();
}

void compute() {
  spin_for(1ms);
  green::sleep_for(10us);
  ++finished;
}

green::ServerSocket& listener() {
  static auto* const made = new green::ServerSocket("127.0.0.1", 0);
  return *made;
}

void wait_for_work() {
  forever("consumer", 4, [] { finished += inbox.receive().value_or(0); });
  forever("sleeper", 4, [] { green::sleep_for(1h); });
  forever("connection", 4, [] {
    char asked = 0;
    finished += static_cast<int>(listener().accept().read({&asked, 1}));
  });
  forever("acceptor", 4, [] {
    static green::ServerSocket unused("127.0.0.1", 0);
    unused.accept();
  });
  start("subscriber", 4, [] {
    char news = 0;
    finished += static_cast<int>(green::Socket::connect("127.0.0.1", listener().port()).read({&news, 1}));
  });
  static std::vector<std::unique_ptr<green::Timer>> timers(4);
  for (auto& timer : timers) timer = std::make_unique<green::Timer>(*scheduler, 1h, [] {});
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> shapes{
      {"permits", [] { start("request", 20, admit); }},
      {"full-queue", [] { forever("request", 3, publish); }},
      {"dead-peer", [] { start("request", 6, [] { ask_partner(listener().port()); }); }},
      {"turns", [] { forever("request", 8, book); }},
      {"moving-turns", take_moving_turns},
      {"join-cycle", [] { start("request", 1, join_under_lock); }},
      {"compute", [] { forever("request", 16, compute); }},
      {"idle", wait_for_work}};
  // Never destroyed, since its threads never end.
  scheduler = new green::Scheduler({.carriers = argc > 2 ? std::stoul(argv[2]) : 2});
  listener();
  shapes.at(argv[1])();
  await([&] { return argv[1] == "compute"sv ? finished > 32 : are_others_asleep(); });
  std::cout << "stuck" << std::endl;
  std::string line;
  std::getline(std::cin, line);
  _exit(0);
}
