// Programs with known pins: `scenarios NAME [ARGUMENT...]`. The names of these functions and threads are what
// the tests look for.
#include "scenarios.hpp"

#include <sched.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <thread>

using namespace std::chrono_literals;
using green::Synchronized;

std::vector<std::string> arguments;

// Tells the test that it has come this far, and waits for a line or the end of the input.
void handshake(const char* word) {
  std::cout << word << std::endl;
  std::string line;
  std::getline(std::cin, line);
}

void on_green_thread(const std::string& name, const std::function<void()>& body) {
  green::Scheduler({.carriers = 2}).spawn(name, body).join();
}

// A wait that is certain to be a pin, however the threads are scheduled.
[[gnu::noinline]] void pin_briefly() {
  const green::DeclaredPin pin("Worked");
  usleep(1000);
}

void never_pin() {
  green::Monitor monitor("Shared");
  green::Class ready("Ready");
  ready.ensure_initialized();
  green::Scheduler scheduler({.carriers = 2});
  for (int count = 0; count < 50; ++count) {
    scheduler.spawn("unmounts", [&] {
      const Synchronized guard(monitor);
      green::sleep_for(100us);
      monitor.wait_for(100us);
      green::blocking([] { usleep(100); });
    });
  }
  scheduler.spawn("need not wait", [&] {
    const green::NativeFrame frame;
    green::Monitor own("Own");
    const Synchronized guard(own);
    green::Thread::current().unpark();
    green::park();
    green::sleep_for(0s);
    green::yield();
    ready.ensure_initialized();
  });
  {
    const green::NativeFrame frame;
    green::sleep_for(1ms);
  }  // an OS thread
  const green::DeclaredPin pin("On an OS thread");
  usleep(1000);
}

// Two threads hold both carriers, and each pins that many times.
void ten_short_pins() {
  const green::NativeFrame frame;
  for (int count = 0; count < 10; ++count) green::sleep_for(1ms);
}

void many_pins() {
  const int each = std::stoi(arguments.at(0));
  green::Scheduler scheduler({.carriers = 2});
  std::atomic<int> arrived = 0;
  handshake("ready");
  for (const char* name : {"left", "right"}) {
    scheduler.spawn(name, [&] {
      ++arrived;
      await([&] { return arrived == 2; });
      for (int count = 0; count < each; ++count) {
        const green::DeclaredPin pin("Counted");
        usleep(count % 10'000 == 0 ? 30'000 : 1);
      }
    });
  }
  scheduler.shutdown();
  handshake("done");
}

void nested_initializers() {
  green::Class inner("Inner", pin_briefly);
  green::Class failing("Failing", [] { throw std::runtime_error("failed"); });
  green::Class outer("Outer", [&] {
    inner.ensure_initialized();
    pin_briefly();
    try {
      failing.ensure_initialized();
    } catch (const std::runtime_error&) {
      pin_briefly();
    }
  });
  on_green_thread("nested", [&] {
    outer.ensure_initialized();
    const green::DeclaredPin outermost("Outermost");
    pin_briefly();
    green::sleep_for(1ms);
  });
}

void odd_names() {
  const std::string odd = "a\x1b[31m\n\"; (b) -> c+\xff\xc2\x9b \xe6\x97\xa5";
  std::string accents;
  while (accents.size() < 400) accents += "\xc3\xa9";
  green::Monitor monitor(odd);
  on_green_thread(odd, [&] {
    {
      const Synchronized monitor_held(monitor);
      const green::DeclaredPin pin(odd);
    }
    const green::DeclaredPin long_reason(accents);
  });
}

[[gnu::noinline]] int compare_slowly(const void* /*left*/, const void* /*right*/) {
  pin_briefly();
  _exit(0);
}

[[gnu::noinline]] void sort_records() {
  std::array<volatile char, 40'000> mostly_untouched;
  mostly_untouched.front() = 0;
  std::array<int, 2> records{};
  std::qsort(records.data(), records.size(), sizeof(int), compare_slowly);
  std::exit(mostly_untouched.front());
}

[[gnu::noinline]] void recurse(int depth) {
  depth == 0 ? pin_briefly() : recurse(depth - 1);
  asm volatile("");
}

green::Monitor pool("Pool");
green::Monitor row("Row");
green::Monitor native("Native");

[[gnu::always_inline]] inline void inlined_leaf() { pin_briefly(); }

[[gnu::always_inline]] inline void inlined_taking_row() {
  const Synchronized guard(row);
  inlined_leaf();
}

[[gnu::noinline]] void taking_pool() {
  const Synchronized guard(pool);
  const std::lock_guard frameless(native);
  inlined_taking_row();
}

[[gnu::noinline]] void stuck_here() {
  const green::NativeFrame frame;
  const Synchronized pool_held(pool);
}

void stuck() {
  green::Scheduler scheduler({.carriers = 2});
  if (!arguments.empty()) handshake("ready");
  pool.lock();
  const green::Thread thread = spawn_until_pinned(scheduler, "stuck", stuck_here);
  std::cout << green::Clock::now().time_since_epoch().count() << '\n';
  handshake("pinned");
  pool.unlock();
}

// Shares one CPU with a rival while it spins.
void preempted() {
  cpu_set_t one{};
  CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
  sched_setaffinity(0, sizeof one, &one);
  const std::jthread rival([](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
    }
  });
  on_green_thread("spinner", [] {
    const green::DeclaredPin pin("Spun");
    spin_for(100ms);
  });
}

void contend() {
  green::Scheduler scheduler({.carriers = 2});
  const auto await_state = [](const green::Thread& thread, green::ThreadState state) {
    await([&] { return thread.state() == state; });
  };
  pool.lock();
  const green::Thread waiter = scheduler.spawn("waiter", [] {
    const Synchronized guard(pool);
    pool.wait_for(1h);
    pool.wait_for(2ms);
  });
  await_state(waiter, green::ThreadState::blocked);
  pool.unlock();
  await_state(waiter, green::ThreadState::timed_waiting);

  const green::Thread main = green::Thread::current();
  const green::Thread holder = scheduler.spawn("holder", [&] {
    const Synchronized guard(row);
    main.unpark();
    await_state(main, green::ThreadState::blocked);
    const Synchronized pool_held(pool);
    pool.notify_one();
  });
  green::park();
  const Synchronized guard(row);
  waiter.join();

  await_state(scheduler.spawn("forever",
                              [] {
                                const Synchronized native_held(native);
                                native.wait();
                              }),
              green::ThreadState::waiting);
  handshake("done");
  _exit(0);
}

// Loads each plugin in turn, and pins in its initializer.
void swap_plugins() {
  on_green_thread("loader", [] {
    for (const std::string& path : arguments) {
      green::ClassLoader loader;
      loader.load_plugin(path);
      green::Class* defined = loader.find("alpha") != nullptr ? loader.find("alpha") : loader.find("bravo");
      defined->ensure_initialized();
    }
  });
}

// Loads and unloads classes, each with a pin, in two halves. Every hundredth comes from a plugin.
void churn_classes() {
  const int half = std::stoi(arguments.at(0)) / 2;
  on_green_thread("churner", [&] {
    green::ClassLoader loader;
    for (int count = 0; count < 2 * half; ++count) {
      if (count == half) handshake("half");
      if (count % 100 == 0) loader.load_plugin(arguments.at(1 + static_cast<std::size_t>(count / 100 % 2)));
      loader.define("Class" + std::to_string(count), [] { const green::DeclaredPin pin("Loaded"); })
          .ensure_initialized();
      if (green::Class* alpha = loader.find("alpha")) alpha->ensure_initialized();
      loader.unload();
      if (count % 10 == 0) usleep(1);  // the tracer needs a CPU too
    }
  });
  handshake("done");
}

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> scenarios{
      {"matrix", run_wait_matrix},
      {"never", never_pin},
      {"many", many_pins},
      {"brief", [] { on_green_thread("brief", ten_short_pins); }},
      {"nested", nested_initializers},
      {"odd", odd_names},
      {"qsort", [] { on_green_thread("sorter", sort_records); }},
      {"deep",
       [] {
         on_green_thread("deep", [] {
           recurse(500);
           recurse(5000);
         });
       }},
      {"holds", [] { on_green_thread("holder", taking_pool); }},
      {"stuck", stuck},
      {"preempted", preempted},
      {"contend", contend},
      {"plugins", swap_plugins},
      {"churn", churn_classes}};
  arguments.assign(argv + 2, argv + argc);
  scenarios.at(argv[1])();
}
