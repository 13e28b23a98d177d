// Holds whose line to change is not the one that sleeps, and each piece of advice with and without its fix:
// `blamed SHAPE`. Tests find a line by its comment.
#include <sys/socket.h>

#include <array>
#include <functional>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

#include "scenarios.hpp"

using namespace std::chrono_literals;
using green::Synchronized;
using green::Thread;

namespace {

green::Scheduler& scheduler() {
  static auto* const made = new green::Scheduler({.carriers = 2, .monitors_pin = true});
  return *made;
}

void handshake(const std::string& word) {
  std::cout << word << std::endl;
  std::string line;
  std::getline(std::cin, line);
}

[[gnu::noinline]] void query(std::chrono::milliseconds length) { green::sleep_for(length); }

[[gnu::noinline]] void audit(green::Monitor& monitor, std::chrono::milliseconds length) {
  const Synchronized held(monitor);
  query(length);  // audit
}

[[gnu::noinline]] void glance(green::Monitor& monitor) { const Synchronized held(monitor); }

// Inlined into the thread's body, so that only debug information tells its frame.
[[gnu::always_inline]] inline void call_foreign_code() {
  const green::NativeFrame foreign;
  query(100ms);  // foreign
}

void pin_by_each_scope() {
  green::Monitor ledger("Ledger");
  green::Class rates("Rates", [] {
    query(100ms);  // initializer
    asm volatile("");
  });
  scheduler().spawn("native", [] { call_foreign_code(); }).join();
  scheduler().spawn("initializer", [&] { rates.ensure_initialized(); }).join();
  Thread culprit = spawn_until_pinned(scheduler(), "auditor", [&] { audit(ledger, 400ms); });
  scheduler().spawn("victim", [&] { glance(ledger); }).join();
  culprit.join();
}

[[gnu::noinline]] void drip(int times) {
  for (; times > 0; --times) usleep(5000);  // drip
}

void take_long_turns() {
  scheduler().spawn("dripper", [] { drip(100); }).join();
  scheduler()
      .spawn("then-blocked",
             [] {
               drip(40);
               usleep(800'000);
             })
      .join();
  scheduler()
      .spawn("cruncher",
             [] {
               for (int count = 0; count < 7; ++count, usleep(1000)) spin_for(110ms);
             })
      .join();
  // Last, since the process may exit before this one has left its carrier.
  scheduler()
      .spawn("yielder",
             [] {
               for (int count = 0; count < 50; ++count, green::yield()) drip(2);
             })
      .join();
}

void receive_in_pieces() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return;
  for (const int flags : {int{MSG_WAITALL}, 0}) {
    std::atomic<pid_t> carrier = 0;
    Thread receiver = scheduler().spawn(flags != 0 ? "one-call" : "many-calls", [&] {
      carrier = gettid();
      std::array<char, 4> bytes{};
      for (std::size_t left = bytes.size(); left > 0;)
        left -= static_cast<std::size_t>(recv(ends[0], bytes.data(), left, flags));
    });
    for (int count = 0; count < 4; ++count) {
      await([&] { return carrier != 0 && is_asleep(carrier); });
      std::this_thread::sleep_for(120ms);
      send(ends[1], "x", 1, 0);
    }
    receiver.join();
  }
}

// The connection is closed as soon as the wait is over. The last one gets no answer.
void read_sockets() {
  green::ServerSocket server("127.0.0.1", 0);
  std::cerr << "port " << server.port() << std::endl;
  for (const std::string name : {"answered", "unanswered"}) {
    green::Socket client = green::Socket::connect("127.0.0.1", server.port());
    green::Socket peer = server.accept();
    Thread reader = spawn_until_pinned(scheduler(), name, [&] {
      const green::CriticalSection pinned;
      std::array<char, 1> byte{};
      client.read(byte);
      client.close();
    });
    std::this_thread::sleep_for(200ms);
    if (name == "unanswered") handshake("stuck");
    peer.close();
    reader.join();
  }
}

using Clock = std::atomic<std::int64_t>;

[[gnu::noinline]] void timed_sleep(std::chrono::milliseconds length, Clock& clock) {
  const auto start = std::chrono::steady_clock::now();
  green::sleep_for(length);
  clock += (std::chrono::steady_clock::now() - start).count();
}

[[gnu::noinline]] void look_up(Clock& clock) {
  const green::CriticalSection pinned;
  timed_sleep(3ms, clock);  // lookUp
}

[[gnu::noinline]] void count_up(Clock& clock) {
  const green::CriticalSection pinned;
  timed_sleep(1ms, clock);  // count
}

void pin_briefly() {
  std::array<Clock, 2> clocks{};
  std::atomic<bool> stop = false;
  std::vector<Thread> threads(12);
  for (Thread& thread : threads) {
    thread = scheduler().spawn("request", [&] {
      for (; !stop; green::yield()) {
        look_up(clocks[0]);
        count_up(clocks[1]);
      }
    });
  }
  await([&] { return clocks[1] > std::chrono::nanoseconds(100ms).count(); });
  handshake("stuck");
  stop = true;
  for (Thread& thread : threads) thread.join();
  std::cerr << "clocks " << clocks[0] << " " << clocks[1] << std::endl;
}

constexpr auto kWait = 250ms;

void perhaps_on_pool(bool fixed, const std::function<void()>& work) {
  fixed ? green::blocking(work) : work();
}

template <class Scope>
void wait_in(bool fixed) {
  {
    const Scope scope;
    if (!fixed) query(kWait);
  }
  if (fixed) query(kWait);
}

// An OS thread has the lock for a while.
template <class Lock>
void wait_for(Lock& lock) {
  std::atomic<bool> is_taken = false;
  const std::jthread owner([&] {
    const std::lock_guard held(lock);
    is_taken = true;
    std::this_thread::sleep_for(kWait);
  });
  while (!is_taken) green::yield();
  const std::lock_guard held(lock);
}

template <bool kFixed>
int slow_static(std::atomic<bool>& has_begun) {
  static const int value = (has_begun = true, usleep(250'000));
  return value;
}

void race_for_static(bool fixed) {
  std::atomic<bool> has_begun = false;
  const auto get = fixed ? slow_static<true> : slow_static<false>;
  std::jthread first([&] { get(has_begun); });
  if (fixed) green::blocking([&] { first.join(); });
  while (!has_begun) green::yield();
  get(has_begun);
}

void take_advice() {
  green::Monitor monitor("Ledger");
  green::Mutex mutex;
  std::mutex os_mutex;
  const std::map<std::string, std::function<void(bool)>> cases{
      {"monitor",
       [&](bool fixed) {
         if (!fixed) return audit(monitor, kWait);
         const std::lock_guard held(mutex);
         query(kWait);
       }},
      {"native-frame", wait_in<green::NativeFrame>},
      {"critical-section", wait_in<green::CriticalSection>},
      {"declared",
       [](bool fixed) {
         perhaps_on_pool(fixed, [] {
           const green::DeclaredPin pin("Asked the driver");
           std::this_thread::sleep_for(kWait);
         });
       }},
      {"initializer",
       [](bool fixed) {
         green::Class rates("Rates", [] { query(kWait); });
         if (fixed) green::blocking([&] { rates.ensure_initialized(); });
         rates.ensure_initialized();
       }},
      {"os-mutex", [&](bool fixed) { fixed ? wait_for(mutex) : wait_for(os_mutex); }},
      {"static", race_for_static},
      {"system-call", [](bool fixed) { perhaps_on_pool(fixed, [] { std::this_thread::sleep_for(kWait); }); }},
      {"drip", [](bool fixed) { perhaps_on_pool(fixed, [] { drip(60); }); }},
      {"yield",
       [](bool fixed) {
         for (int count = 0; count < 300; ++count) {
           spin_for(1ms);
           if (fixed) green::yield();
         }
       }},
      {"compute-pinned", [](bool fixed) {
         perhaps_on_pool(fixed, [] {
           const green::CriticalSection pinned;
           spin_for(300ms);
         });
       }}};
  for (const auto& [name, run] : cases) {
    for (const bool fixed : {true, false})
      scheduler().spawn(name + (fixed ? " fixed" : ""), [&, &run = run] { run(fixed); }).join();
  }
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::map<std::string, void (*)()> shapes{{"scopes", pin_by_each_scope},
                                                 {"turns", take_long_turns},
                                                 {"endless-turn",
                                                  [] {
                                                    scheduler().spawn("dripper", [] { drip(INT32_MAX); });
                                                    await(are_others_asleep);
                                                  }},
                                                 {"pieces", receive_in_pieces},
                                                 {"sockets", read_sockets},
                                                 {"short", pin_briefly},
                                                 {"advice", take_advice}};
  shapes.at(argv[1])();
  handshake("done");
  _exit(0);
}
