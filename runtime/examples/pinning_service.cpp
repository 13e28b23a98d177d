// A service that pins its carriers in the ways that real ones do. It runs until it is killed, or for the
// number of seconds given. Watch it with: sudo pintrace -p PID
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <green/green.hpp>
#include <string>

using namespace std::chrono_literals;

green::Monitor cache("Cache");
green::Monitor session("Session");

// Harmless: the thread unmounts while it sleeps. But it keeps the cache locked meanwhile.
void refresh_cache() {
  const green::Synchronized guard(cache);
  green::sleep_for(120ms);
}

// Runs as a class initializer, so waiting for the cache pins.
void load_config() { const green::Synchronized guard(cache); }

// A C library calls back into code that waits.
void compress_upload() {
  const green::Synchronized guard(session);
  const green::NativeFrame in_library;
  green::sleep_for(60ms);
}

// A driver blocks its OS thread, and we say so.
void query_database() {
  const green::DeclaredPin pin("Queried the orders database");
  usleep(35'000);
}

// Too short to be shown, but counted.
void update_statistics() {
  const green::CriticalSection per_carrier_counters;
  green::sleep_for(1ms);
}

void serve_round(green::Scheduler& scheduler, const std::string& round) {
  green::Class config("Config", load_config);
  const green::Thread refresher = scheduler.spawn("cache-refresher", refresh_cache);
  green::sleep_for(10ms);
  const green::Thread first = scheduler.spawn("login-" + round, [&] { config.ensure_initialized(); });
  green::sleep_for(30ms);
  const green::Thread second = scheduler.spawn("search-" + round, [&] { config.ensure_initialized(); });
  for (const green::Thread& thread : {refresher, first, second}) thread.join();
  scheduler.spawn("upload-" + round, compress_upload).join();
  scheduler.spawn("checkout-" + round, query_database).join();
  scheduler.spawn("statistics", update_statistics).join();
}

int main(int argc, char** argv) {
  const green::Deadline end =
      argc > 1 ? std::chrono::duration<double>(std::strtod(argv[1], nullptr)) : green::Deadline();
  green::Scheduler scheduler({.carriers = 4});
  std::printf("serving as pid %d\n", getpid());
  std::fflush(stdout);
  for (int round = 1; round == 1 || !end.has_passed(); ++round) {
    serve_round(scheduler, std::to_string(round));
    green::sleep_for(750ms);
  }
}
