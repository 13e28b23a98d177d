// The shapes of real hangs: `incidents NAME [ARGUMENT]`. Each prints "stuck" once it has its shape, and ends
// with its input. The names of these functions and threads are what the tests look for.
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include <array>
#include <functional>
#include <iostream>
#include <map>
#include <set>

#include "scenarios.hpp"

using namespace std::chrono_literals;
using green::Synchronized;
using green::Thread;
using green::ThreadState;

namespace {

std::string argument;
std::atomic<int> arrived = 0;

void handshake(const std::string& word) {
  std::cout << word << std::endl;
  std::string line;
  std::getline(std::cin, line);
}

// Never destroyed, since its threads never end.
green::Scheduler& scheduler(bool monitors_pin = false) {
  static auto* const made = new green::Scheduler({.carriers = 2, .monitors_pin = monitors_pin});
  return *made;
}

void await_waiting(const Thread& thread) {
  await([&] { return thread.state() != ThreadState::runnable; });
}

// Returns once both carriers are asleep in the kernel under it.
void on_both_carriers(const std::string& name, void (*body)()) {
  for (const char* suffix : {"-1", "-2"}) {
    static std::atomic<pid_t> carrier;
    carrier = 0;
    scheduler().spawn(name + suffix, [body] {
      carrier = gettid();
      body();
    });
    await([&] { return carrier != 0 && is_asleep(carrier); });
  }
}

// A join returns while the thread is still mounted, and only a tick or a sleep after that ends its run.
void run_until_idle(const std::string& name, const std::function<void()>& body) {
  pid_t carrier = 0;
  const Thread thread = scheduler().spawn(name, [&] {
    body();
    carrier = gettid();
  });
  thread.join();
  await([&] { return is_asleep(carrier); });
}

green::Mutex appender("Appender");
green::OsMutex wrapped("Registry");
std::mutex bare;

template <class Mutex>
[[gnu::noinline]] void park_holding(Mutex& mutex) {
  const std::lock_guard held(mutex);
  green::park();
}

[[gnu::noinline]] void log_synchronized() {
  green::Monitor own("Logger");
  const Synchronized guard(own);
  const std::lock_guard held(appender);
}

template <class Mutex>
void strand_holder(Mutex& mutex, void (*victim)()) {
  const Thread holder = scheduler().spawn("holder", [&] { park_holding(mutex); });
  await_waiting(holder);
  on_both_carriers("victim", victim);
  holder.unpark();
}

[[gnu::noinline]] void return_connection() {
  for (++arrived;;) green::yield();
}

[[gnu::noinline]] void warm_up() {
  spin_for(40ms);
  asm volatile("");
}

[[gnu::noinline]] void crunch() {
  spin_for(300ms);
  asm volatile("");
}

void compute() {
  scheduler()
      .spawn("cruncher",
             [] {
               warm_up();
               crunch();
             })
      .join();
  scheduler()
      .spawn("polite",
             [] {
               for (int count = 0; count < 60; ++count) {
                 spin_for(5ms);
                 green::yield();
               }
             })
      .join();
  scheduler()
      .spawn("declared",
             [] {
               const green::DeclaredPin pin("Computed");
               crunch();
               usleep(30'000);
             })
      .join();
}

// Its CPU time stays under the threshold, and its time on the carrier is far over it.
void crowd_out() {
  cpu_set_t one{};
  CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
  sched_setaffinity(0, sizeof one, &one);
  for (int count = 0; count < 7; ++count) std::thread(spin_for, 1h).detach();
  run_until_idle("crowded", [] { spin_for(50ms); });
}

sockaddr_in listener{
    .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
std::array<int, 2> pipe_ends{};

[[gnu::noinline]] void read_with_timeout() {
  pollfd connection{socket(AF_INET, SOCK_STREAM, 0), POLLIN, 0};
  if (connect(connection.fd, reinterpret_cast<sockaddr*>(&listener), sizeof listener) == 0)
    poll(&connection, 1, 3'600'000);
  asm volatile("");
}

void poll_natively() {
  const int fd = socket(AF_INET, SOCK_STREAM, 0);
  socklen_t size = sizeof listener;
  auto* address = reinterpret_cast<sockaddr*>(&listener);
  if (bind(fd, address, size) != 0 || listen(fd, 2) != 0 || getsockname(fd, address, &size) != 0)
    std::abort();
  std::cout << ntohs(listener.sin_port) << '\n';
  on_both_carriers("reader", read_with_timeout);
}

[[gnu::noinline]] void read_output() {
  if (char byte = 0; read(pipe_ends[0], &byte, 1) != 1) std::abort();
}

[[gnu::noinline]] void load_table() {
  static const int table = (++arrived, read_output(), 1);
  arrived += table;
}

// A green thread ends a read of the pipe, or of the FIFO that is the argument, and then a wait for a static.
void wake_readers() {
  if (!argument.empty()) pipe_ends.fill(open(argument.c_str(), O_RDWR));
  on_both_carriers("loader", load_table);
  handshake("blocked");
  green::Scheduler({.carriers = 1}).spawn("writer", [] { std::ignore = write(pipe_ends[1], "x", 1); }).join();
  await([] { return arrived == 3; });
}

volatile char last_byte = 0;

[[gnu::noinline]] void scan_index(int fd, std::size_t size) {
  auto* pages = static_cast<char*>(mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, 0));
  madvise(pages, size, MADV_RANDOM);
  for (std::size_t at = 0; at < size; at += 4096) last_byte = pages[at];
  munmap(pages, size);
}

void fault_in_file() {
  constexpr std::size_t kSize = std::size_t{1024} * 1024;
  const int fd = open(argument.c_str(), O_RDWR | O_CREAT, 0600);
  if (write(fd, std::string(kSize, 'x').data(), kSize) < 0 || fsync(fd) != 0) std::abort();
  run_until_idle("scanner", [fd] {
    for (const auto end = std::chrono::steady_clock::now() + 1s; std::chrono::steady_clock::now() < end;) {
      posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
      scan_index(fd, kSize);
    }
  });
}

green::Monitor accounts("Accounts");
green::Monitor ledger("Ledger");

[[gnu::noinline]] void transfer(green::Monitor& first, green::Monitor& second) {
  const Synchronized outer(first);
  for (++arrived; arrived < 2;) green::yield();
  const Synchronized inner(second);
}

void cross_monitors() {
  const Thread debit = scheduler().spawn("debit", [] { transfer(accounts, ledger); });
  await_waiting(scheduler().spawn("credit", [] { transfer(ledger, accounts); }));
  await_waiting(debit);
}

void cross_classes() {
  static std::array<green::Class*, 2> classes{};
  for (const std::size_t index : {0U, 1U}) {
    classes.at(index) = new green::Class(index == 0 ? "Left" : "Right", [index] {
      for (++arrived; arrived < 2;) std::this_thread::yield();
      classes.at(1 - index)->ensure_initialized();
    });
  }
  const Thread left = scheduler().spawn("left", [] { classes[0]->ensure_initialized(); });
  await_waiting(scheduler().spawn("right", [] { classes[1]->ensure_initialized(); }));
  await_waiting(left);
}

[[gnu::noinline]] void refresh_slowly() {
  const Synchronized guard(accounts);
  green::sleep_for(1h);
}

// The holder will wake, so this is no deadlock. The argument is the number of unmounted victims.
void queue_behind_sleeper() {
  await_waiting(scheduler().spawn("refresher", refresh_slowly));
  std::vector<Thread> victims;
  for (int count = std::stoi(argument); count > 0; --count)
    victims.push_back(
        scheduler().spawn("request-" + std::to_string(count), [] { const Synchronized guard(accounts); }));
  for (const Thread& victim : victims) await_waiting(victim);
  on_both_carriers("native", [] {
    const green::NativeFrame frame;
    const Synchronized guard(accounts);
  });
}

// The order of two locks keeps changing, under a third, so that reads at different times fit together as a
// cycle.
void work_healthily() {
  for (int index = 0; index < 16; ++index) {
    scheduler().spawn("worker", [index] {
      static green::Mutex turn("Turn");
      for (;;) {
        const std::lock_guard held(turn);
        const Synchronized outer(index % 2 == 0 ? accounts : ledger);
        green::yield();
        const Synchronized inner(index % 2 == 0 ? ledger : accounts);
      }
    });
    scheduler().spawn("visitor", [index] {
      for (;; green::sleep_for(200us)) const Synchronized guard(index % 2 == 0 ? accounts : ledger);
    });
  }
}

// One site holds a carrier for longest, and another holds both.
[[gnu::noinline]] void pin_alone() {
  const green::DeclaredPin pin("Alone");
  usleep(900'000);
}

[[gnu::noinline]] void pin_together() {
  const green::DeclaredPin pin("Together");
  for (++arrived; arrived < 3;) usleep(100);
  usleep(400'000);
}

void do_harm() {
  scheduler().spawn("alone", pin_alone).join();
  std::vector threads{scheduler().spawn("first", pin_together), scheduler().spawn("second", pin_together)};
  await([] { return arrived == 2; });
  for (int count = 0; count < 5; ++count) threads.push_back(scheduler().spawn("queued", [] {}));
  ++arrived;
  for (const Thread& thread : threads) thread.join();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> shapes{
      {"stranded",
       [] {
         scheduler(/*monitors_pin=*/true);
         strand_holder(appender, log_synchronized);
       }},
      {"os-mutex", [] { strand_holder(wrapped, [] { const std::lock_guard held(wrapped); }); }},
      {"bare-mutex", [] { strand_holder(bare, [] { const std::lock_guard held(bare); }); }},
      {"yield-storm",
       [] {
         for (int count = 0; count < 50; ++count) scheduler().spawn("returner", return_connection);
         await([] { return arrived == 50; });
       }},
      {"spin",
       [] {
         for (int count = 0; count < 3; ++count)
           scheduler().spawn("spinner", [] {
             for (++arrived;;) crunch();
           });
         await([] { return arrived == 2; });
       }},
      {"poll", poll_natively},
      {"pipe", [] { on_both_carriers("reader", read_output); }},
      {"wake", wake_readers},
      {"faults", fault_in_file},
      {"compute", compute},
      {"last-run", [] { green::Scheduler({.carriers = 1}).spawn("cruncher", crunch); }},
      {"crowded", crowd_out},
      {"monitors", cross_monitors},
      {"classes", cross_classes},
      {"sleeper", queue_behind_sleeper},
      {"idle", [] { await_waiting(scheduler().spawn("refresher", refresh_slowly)); }},
      {"healthy", work_healthily},
      {"harm", do_harm}};
  if (argc > 2) argument = argv[2];
  if (pipe(pipe_ends.data()) != 0) return 1;
  shapes.at(argv[1])();
  const std::set<std::string> restless{"yield-storm", "spin", "crowded", "healthy"};
  if (!restless.contains(argv[1])) await(are_others_asleep);
  handshake("stuck");
  _exit(0);
}
