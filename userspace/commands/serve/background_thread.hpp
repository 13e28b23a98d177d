#pragma once

#include <csignal>
#include <thread>
#include <utility>

namespace pintrace {

// Starts a thread that takes no signals: SIGINT and SIGTERM are the trace's to handle, and a file that has
// grown too large must give an error rather than SIGXFSZ.
template <class Run>
std::jthread background_thread(Run run) {
  struct AllBlocked {
    AllBlocked() {
      sigset_t all{};
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, &before);
    }
    ~AllBlocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  } const inherited;
  return std::jthread(std::move(run));
}

}  // namespace pintrace
