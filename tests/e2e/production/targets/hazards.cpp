// Green programs of the shapes that have tripped other tracers: `hazards NAME [NUMBER]`.
#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>
#include <green/green.hpp>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "handshake.hpp"
#include "support/await.hpp"

using namespace std::chrono_literals;

constexpr int kIdBits = 15;

int number = 0;

[[gnu::noinline]] void innermost_caller(const std::function<void()>& block) {
  const green::DeclaredPin pin("Called libc");
  block();
}

[[gnu::noinline]] void outermost_caller(const std::function<void()>& block) {
  innermost_caller(block);
  asm volatile("");
}

bool is_in_system_call(pid_t tid) {
  int call = -1;
  return std::ifstream("/proc/self/task/" + std::to_string(tid) + "/syscall") >> call && call >= 0;
}

// Three threads that stay inside libc.
void block_in_libc() {
  std::array<int, 2> ends{};
  std::mutex held;
  held.lock();
  if (pipe(ends.data()) != 0) std::abort();
  const std::map<std::string, std::function<void()>> calls{
      {"sleep", [] { sleep(3600); }},
      {"read", [&] { std::exit(static_cast<int>(read(ends[0], &ends[1], 1))); }},
      {"pthread_mutex_lock", [&] { held.lock(); }}};
  green::Scheduler scheduler({.carriers = 3});
  for (const auto& call : calls) {
    std::atomic<pid_t> carrier = 0;
    scheduler.spawn(call.first, [&] {
      carrier = gettid();
      outermost_caller(call.second);
    });
    await([&] { return carrier != 0 && is_in_system_call(carrier); });
  }
  handshake("pinned");
  _exit(0);
}

// May throw from inside a pin, on another carrier than it was called on.
[[gnu::noinline]] void tumble(int depth, std::uint64_t& sum) {
  sum = sum * 31 + static_cast<std::uint64_t>(depth);
  green::yield();
  const green::DeclaredPin pin("Tumbled");
  if (depth == 0) throw std::runtime_error("landed");
}

std::uint64_t perform(std::atomic<bool>& migrated) {
  std::uint64_t sum = 0;
  for (int depth = 20; depth >= 0; --depth) {
    const pid_t before = gettid();
    try {
      tumble(depth % 4, sum);
    } catch (const std::runtime_error& error) {
      green::sleep_for(1ms);
      sum += std::string_view(error.what()).size();
    }
    if (gettid() != before) migrated = true;
  }
  return sum;
}

// Repeats one computation until its input ends, and prints each different result.
void acrobats() {
  std::atomic<bool> migrated = false;
  std::atomic<bool> stopping = false;
  std::set<std::uint64_t> results;
  green::Monitor monitor("Results");
  green::Scheduler scheduler({.carriers = 2});
  for (int count = 0; count < 8; ++count) {
    scheduler.spawn("acrobat", [&] {
      while (!stopping) {
        const std::uint64_t result = perform(migrated);
        const green::Synchronized guard(monitor);
        results.insert(result);
      }
    });
  }
  await([&] { return migrated.load(); });
  handshake("ready");
  stopping = true;
  scheduler.shutdown();
  for (const std::uint64_t result : results) std::cout << result << '\n';
}

[[gnu::noinline]] void spell(int id, int bits_left);

// The comments in the assembly keep the compiler from merging these two.
[[gnu::noinline]] void zero(int id, int bits_left) {
  spell(id, bits_left);
  asm volatile("# zero");
}

[[gnu::noinline]] void one(int id, int bits_left) {
  spell(id, bits_left);
  asm volatile("# one");
}

// The stack spells the id in binary, highest bit innermost, and the reason in decimal.
void spell(int id, int bits_left) {
  if (bits_left > 0) return ((id >> (kIdBits - bits_left) & 1) != 0 ? one : zero)(id, bits_left - 1);
  const green::DeclaredPin pin(std::to_string(id));
}

void distinct_stacks() {
  green::Scheduler({.carriers = 1}).spawn("speller", [] {
    for (int id = 0; id < number; ++id) spell(id, kIdBits);
  });
}

// Each pin has 32 KiB of stack for the tracer to keep.
void storm() {
  green::Scheduler scheduler({.carriers = 1});
  handshake("ready");
  scheduler.spawn("storm", [] {
    std::array<char, std::size_t{32} * 1024> ballast{};
    asm volatile("" : : "r"(ballast.data()) : "memory");
    for (int count = 0; count < number; ++count) {
      const green::DeclaredPin pin("Stormed");
      usleep(1);
    }
  });
  scheduler.shutdown();
  handshake("done");
}

// Waits for a monitor on one carrier, gets it on the other, and pins there. Prints the times around each
// step.
void migrate() {
  green::Monitor monitor("Contended");
  std::array<std::atomic<pid_t>, 2> carriers{};
  std::array<green::Clock::time_point, 5> times{};
  green::Scheduler scheduler({.carriers = 2});
  monitor.lock();
  const green::Thread mover = scheduler.spawn("mover", [&] {
    carriers[0] = gettid();
    times[0] = green::Clock::now();
    const green::Synchronized guard(monitor);
    times[3] = green::Clock::now();
    {
      const green::DeclaredPin pin("Arrived");
    }
    times[4] = green::Clock::now();
    carriers[1] = gettid();
  });
  await([&] { return mover.state() == green::ThreadState::blocked; });
  times[1] = green::Clock::now();
  // One of the two is on the carrier that the mover left, and keeps it.
  std::atomic<int> arrived = 0;
  for (int count = 0; count < 2; ++count) {
    scheduler.spawn("squatter", [&] {
      for (++arrived; arrived < 2 || (gettid() == carriers[0] && carriers[1] == 0);)
        std::this_thread::yield();
    });
  }
  await([&] { return arrived == 2; });
  times[2] = green::Clock::now();
  monitor.unlock();
  scheduler.shutdown();
  std::cout << carriers[0] << ' ' << carriers[1];
  for (const auto time : times) std::cout << ' ' << time.time_since_epoch().count();
}

// A green thread restarts the program, while another waits on a monitor. The new one has a second scheduler
// later.
void restart() {
  green::Scheduler scheduler({.carriers = 2});
  if (number == 0) {
    handshake("ready");
    green::Monitor monitor("Old");
    const green::Thread waiter = scheduler.spawn("waiter", [&] {
      const green::Synchronized guard(monitor);
      monitor.wait();
    });
    await([&] { return waiter.state() == green::ThreadState::waiting; });
    scheduler.spawn("restarter", [] { execl("/proc/self/exe", "hazards", "restart", "1", nullptr); }).join();
  }
  scheduler.spawn("first", [] { innermost_caller([] { handshake("restarted"); }); }).join();
  green::Scheduler({.carriers = 1}).spawn("second", [] { innermost_caller([] {}); }).join();
  handshake("done");
}

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> programs{
      {"libc", block_in_libc}, {"acrobats", acrobats}, {"stacks", distinct_stacks},
      {"storm", storm},        {"migrate", migrate},   {"restart", restart}};
  if (argc > 2) number = std::stoi(argv[2]);
  programs.at(argv[1])();
}
