// Every operation under every cause, on a thread named "CAUSE OPERATION". For each, it prints the name and
// four times: the pin must begin between the first two, and end between the last two.
#include <array>
#include <functional>
#include <iostream>
#include <map>
#include <thread>

#include "scenarios.hpp"

namespace {

using namespace std::chrono_literals;
using Action = std::function<void()>;

std::int64_t now() { return green::Clock::now().time_since_epoch().count(); }

void run_case(const std::string& cause, const std::string& operation, const Action& wait,
              const std::function<void(const green::Thread&)>& release) {
  green::Scheduler scheduler({.carriers = 1, .monitors_pin = cause == "monitor_held"});
  std::array<std::int64_t, 4> times{};
  const Action timed = [&] {
    times[0] = now();
    wait();
    times[3] = now();
  };
  green::Monitor outer("Outer");
  green::Class config("Config", timed);
  const std::map<std::string, Action> under{{"native_frame",
                                             [&] {
                                               const green::NativeFrame frame;
                                               timed();
                                             }},
                                            {"critical_section",
                                             [&] {
                                               const green::CriticalSection section;
                                               timed();
                                             }},
                                            {"class_initializer", [&] { config.ensure_initialized(); }},
                                            {"monitor_held", [&] {
                                               const green::Synchronized outer_held(outer);
                                               timed();
                                             }}};
  const green::Thread thread = spawn_until_pinned(scheduler, cause + " " + operation, under.at(cause));
  times[1] = now();
  std::this_thread::sleep_for(10ms);
  times[2] = now();
  release(thread);
  thread.join();
  std::cout << thread.name();
  for (const std::int64_t time : times) std::cout << ' ' << time;
  std::cout << '\n';
}

void run_operations(const std::string& cause) {
  run_case(cause, "park", [] { green::park(); }, [](const green::Thread& thread) { thread.unpark(); });

  const auto sleep = [] {
    try {
      green::sleep_for(1h);
    } catch (const green::Error&) {
      // The interrupt that ends this case.
    }
  };
  run_case(cause, "sleep", sleep, [](const green::Thread& thread) { thread.interrupt(); });

  green::ServerSocket server("127.0.0.1", 0);
  run_case(
      cause, "io", [&] { server.accept(); },
      [&](const auto&) { green::Socket::connect("127.0.0.1", server.port()); });

  green::Monitor cache("Cache");
  cache.lock();
  run_case(
      cause, "monitor_enter", [&] { const green::Synchronized guard(cache); },
      [&](const auto&) { cache.unlock(); });
  run_case(
      cause, "monitor_wait",
      [&] {
        const green::Synchronized cache_held(cache);
        cache.wait();
      },
      [&](const auto&) {
        // The pin goes on until the monitor is free again.
        const green::Synchronized guard(cache);
        cache.notify_one();
        std::this_thread::sleep_for(1ms);
      });

  green::Semaphore finish(0);
  green::Class slow("Slow", [&] { finish.acquire(); });
  const std::jthread initializer([&] {
    pthread_setname_np(pthread_self(), "initializer");
    slow.ensure_initialized();
  });
  await([&] { return slow.state() == green::ClassState::initializing; });
  run_case(cause, "class_init", [&] { slow.ensure_initialized(); }, [&](const auto&) { finish.release(); });
}

}  // namespace

void run_wait_matrix() {
  for (const char* cause : {"native_frame", "critical_section", "class_initializer", "monitor_held"}) {
    run_operations(cause);
  }
}
