#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <green/green.hpp>
#include <string>

#include "support/await.hpp"
#include "support/quiet.h"

// Its state says so before it has left the CPU, and its system call only afterwards.
inline bool is_asleep(pid_t tid) {
  if (!is_thread_asleep(tid)) return false;
  std::string call;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(tid) + "/syscall"), call);
  return call != "running";
}

// In steps, so that time without a CPU hardly counts, even if the kernel knows nothing of it.
[[gnu::noinline]] inline void spin_for(std::chrono::microseconds length) {
  constexpr std::chrono::microseconds kStep(100);
  for (; length.count() > 0; length -= kStep) {
    for (const auto end = std::chrono::steady_clock::now() + kStep; std::chrono::steady_clock::now() < end;) {
    }
  }
}

// Starts a thread, and returns once it waits with its carrier asleep in the kernel.
template <class Function>
green::Thread spawn_until_pinned(green::Scheduler& scheduler, const std::string& name,
                                 const Function& function) {
  std::atomic<pid_t> carrier = 0;
  green::Thread thread = scheduler.spawn(name, [&carrier, function] {
    carrier = gettid();
    function();
  });
  await([&] { return carrier != 0 && thread.state() != green::ThreadState::runnable && is_asleep(carrier); });
  return thread;
}

void run_wait_matrix();
