#pragma once

#include <memory>

#include "analysis/hangs/usage.hpp"
#include "session/held_clock.hpp"
#include "system/kernel/socket_table.hpp"
#include "system/process/cpu_supply.hpp"

namespace pintrace {

// What the operating system knows of a process that its memory does not tell. For the dump thread.
class Surroundings {
 public:
  // Running totals.
  struct Reading {
    Nanos time{};
    std::map<Pid, ThreadTimes> threads;
    Read<CpuSupply> supply = Failed();
    HeldClock::Reading held;
    std::set<Pid> skipped{};  // the threads that were not read
  };

  Surroundings(Pid pid, bool has_own_namespace, SocketTable sockets, std::shared_ptr<const HeldClock> clock)
      : pid_(pid),
        has_own_namespace_(has_own_namespace),
        sockets_(std::move(sockets)),
        clock_(std::move(clock)) {}

  // Adds the system calls that threads are in, and the files and peers that they wait on. The threads of
  // `held` may be in one although their runtime takes them to be running.
  void complete(Census& census, const std::set<ThreadKey>& held);
  [[nodiscard]] Reading read() const { return read({}); }
  // The same, but without those threads of the last reading that have turned out to be the runtime's own.
  Reading read_again(const Reading& last, const Census& census);
  // Without its pauses.
  Usage usage_between(const Reading& first, const Reading& last, const Census& census);
  [[nodiscard]] Usage::Stop stop() const;
  [[nodiscard]] HeldClock::Reading held() const { return clock_->read(); }
  // 0 if there is no such thread.
  Pid tid_of(Pid own_tid);

 private:
  [[nodiscard]] Reading read(const std::set<Pid>& unwanted) const;
  void complete(ThreadState& thread, bool is_held);
  void add_descriptors(Census& census) const;

  Pid pid_;
  bool has_own_namespace_;
  SocketTable sockets_;
  std::shared_ptr<const HeldClock> clock_;
  std::map<Pid, Pid> tids_;
};

}  // namespace pintrace
